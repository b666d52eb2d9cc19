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
-- Relative to the highest rate, so that a sample with one rate has a weight of exactly 1.
relative as (
    select *, max(rate) over (partition by figure, agent, judge) / rate as inverse from strata
)
select * exclude (inverse), inverse * sum(n) over judged / nullif(sum(n * inverse) over judged, 0) as weight
from relative
window judged as (partition by figure, agent, judge)
