-- One row per figure, agent, judge and rate: its sums, and the weight of each of its scores.
-- Where a judge's sample of an agent mixes rates, weights are inverse to the rate and keep their total.
with strata as (
    select
        figure, agent, judge, rate,
        sum(n)::bigint as n, sum(total) as total, sum(squares) as squares,
        sum(failed)::bigint as failed, sum(not_applicable)::bigint as not_applicable
    from cells
    where rate is not null
    group by figure, agent, judge, rate
),
mixed as (
    select figure, agent, judge, sum(n) / sum(n / rate) as overall_rate
    from strata
    where n > 0
    group by figure, agent, judge
    having count(*) > 1
)
select strata.*, coalesce(overall_rate / rate, 1) as weight
from strata
left join mixed using (figure, agent, judge)
