-- One row per figure: its mean over verdicts, and what its uncertainty depends on. All of one run's
-- scores count as one observation: `effective_n` is the number of equal, independent observations that
-- the scores are worth, and `spread` is their variance.
with sums as (
    select
        figure,
        nullif(sum(weight * n), 0) as total_weight,
        sum(weight * total) / total_weight as mean,
        sum(weight * weight * n) + coalesce(any_value(pair_weight), 0) as terms_weight,
        sum(weight * weight * 2 * total) + coalesce(any_value(pair_total), 0) as terms_total,
        sum(weight * weight * squares) + coalesce(any_value(pair_products), 0) as terms_products,
        sum(n)::bigint as n,
        sum(failed)::bigint as failed,
        sum(not_applicable)::bigint as not_applicable
    from weights
    left join pair_terms using (figure)
    group by figure
)
select
    unnest(figure), mean, n, failed, not_applicable,
    total_weight ^ 2 / terms_weight as effective_n,
    (terms_products - mean * terms_total) / terms_weight + mean * mean as spread
from sums
order by figure
