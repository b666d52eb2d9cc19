-- One row per day, agent, rubric and two judges at their rates: sums over the runs that both scored.
with scores as materialized (
    select hash(run_id, rubric) as run_rubric, day, agent, rubric, judge, sample_percent as rate, score
    from trend_verdicts
    inner join calendar on slot = slot_of(started_at, $start, $slot_seconds)
    semi join shared_rubrics using (agent, rubric)
    where started_at >= $start and started_at < $stop and score is not null
)
select
    one.day, one.day >= $first_day as is_current, one.agent, one.rubric,
    one.judge, one.rate, other.judge as other_judge, other.rate as other_rate,
    count(*) as n, sum(one.score + other.score) as total, sum(one.score * other.score) as products
from scores as one
inner join scores as other on one.run_rubric = other.run_rubric and one.judge < other.judge
group by one.day, one.agent, one.rubric, one.judge, one.rate, other.judge, other.rate
