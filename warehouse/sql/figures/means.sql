-- One row per figure: its mean over verdicts, and what its uncertainty depends on. All of one run's
-- scores count as one observation: `effective_n` is the number of equal, independent observations that
-- the scores are worth, and `spread` is their variance.
with means as (
    select
        figure,
        sum(total * weight) / sum(n * weight) as mean,
        sum(n * weight) as total_weight,
        sum(n)::bigint as n,
        sum(failed)::bigint as failed,
        sum(not_applicable)::bigint as not_applicable
    from weights
    group by figure
),
-- Squaring a run's summed scores gives a term for each score, and two for each pair of them.
terms as (
    select figure, weight * weight as weight, n, 2 * total as total, squares as products
    from weights
    union all
    select pair.figure, 2 * one.weight * other.weight, pair.n, pair.total, pair.products
    from pairs as pair
    inner join weights as one using (figure, agent, judge, rate)
    inner join weights as other
        on other.figure = pair.figure and other.agent = pair.agent
        and other.judge = pair.other_judge and other.rate = pair.other_rate
),
uncertainty as (
    select
        figure,
        any_value(total_weight) ^ 2 / sum(weight * terms.n) as effective_n,
        sum(weight * (products - mean * total + mean * mean * terms.n)) / sum(weight * terms.n) as spread
    from terms
    inner join means using (figure)
    group by figure
)
select unnest(figure), mean, n, failed, not_applicable, effective_n, spread
from means
inner join uncertainty using (figure)
order by figure
