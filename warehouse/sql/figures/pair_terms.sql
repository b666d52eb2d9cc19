-- One row per figure in which two judges scored one run. Squaring a run's summed scores gives a term for
-- each score, and two for each pair of them. These are the pairs' terms.
select
    pair.figure,
    sum(2 * one.weight * other.weight * pair.n) as pair_weight,
    sum(2 * one.weight * other.weight * pair.total) as pair_total,
    sum(2 * one.weight * other.weight * pair.products) as pair_products
from pairs as pair
inner join weights as one using (figure, agent, judge, rate)
inner join weights as other
    on other.figure = pair.figure and other.agent = pair.agent
    and other.judge = pair.other_judge and other.rate = pair.other_rate
group by pair.figure
