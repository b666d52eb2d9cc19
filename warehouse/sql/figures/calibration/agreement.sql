-- One row per figure: how well `score` agrees with `other_score`. Two scores agree when they are at most
-- one star (0.25) apart. Kappa is Cohen's with quadratic weights, which for pass/fail scores is plain kappa.
with sums as (
    select
        figure, count(*) as n, avg((abs(score - other_score) <= 0.25 + 1e-9)::int) as agreement,
        avg(score) as mean, avg(other_score) as other_mean, var_pop(score) as spread, var_pop(other_score) as other_spread,
        2 * covar_pop(score, other_score) / nullif(round(spread + other_spread + (mean - other_mean) ^ 2, 12), 0) as kappa
    from scores
    group by figure
),
cells as (
    select figure, avg(score) as one, avg(other_score) as other, count(*) as n
    from scores
    group by figure, round(score * 20), round(other_score * 20)
),
grids as (
    select figure, list([one, other, n] order by one, other) as grid from cells group by figure
)
select
    unnest(figure), n, agreement, round(kappa, 9) + 0 as kappa, mean, other_mean, spread, other_spread, grid
from sums
inner join grids using (figure)
order by figure
