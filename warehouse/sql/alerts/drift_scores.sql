-- One row per score that its series' drift detector has not seen, by series and then oldest first.
-- Each version of a judge and each sample rate is a series of its own, so an edit to either is no drift.
with unchecked as (
    select run_id, agent, judge, rubric, judge_version, sample_percent, score, started_at, graded_at
    from trend_verdicts
    inner join touched using (agent, judge, rubric)
    where sequence > $checked and score is not null and started_at >= touched.since
),
-- People regrade the worst runs, so counting a run again would fake a fall.
seen as (
    select run_id, judge, rubric, judge_version
    from stored_verdicts
    where sequence <= $checked and score is not null and sample_percent is not null and mode = 'single'
)
select
    agent, unchecked.judge, unchecked.rubric, unchecked.judge_version, sample_percent, score,
    least(started_at, $now) as happened_at  -- A run with a wrong clock must not stay the latest.
from unchecked
anti join seen on unchecked.run_id = seen.run_id and unchecked.judge = seen.judge
    and unchecked.rubric = seen.rubric and unchecked.judge_version is not distinct from seen.judge_version
-- Runs of one instant are shuffled: a file that is sorted by score is no fall.
order by agent, judge, rubric, judge_version, sample_percent, started_at, hash(run_id)
