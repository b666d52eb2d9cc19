-- Definitions that several queries share.

-- The mean of verdicts, from cells that each hold `n` scores with sum `total` and the same `weight`.
create macro weighted_mean(total, n, weight) as sum(total * weight) / nullif(sum(n * weight), 0);

-- The instant at which a day begins in a time zone.
create macro day_start(day, tz) as timezone(tz, day::timestamp);
