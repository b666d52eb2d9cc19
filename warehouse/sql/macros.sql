-- Definitions that several queries share.

-- An instant's day in UTC. A cast would go through the time zone database, which is slow.
create macro utc_day(instant) as make_timestamp(epoch_us(instant))::date;

-- The row of a window's `calendar` that an instant falls in.
create macro slot_of(instant, start, slot_seconds) as
    (epoch_us(instant) - epoch_us(start)) // (slot_seconds::bigint * 1000000);

-- Whether a verdict may enter a production figure: no candidate arm, campaign or pair verdict does.
create macro is_production(arm, campaign_id, mode) as arm = 'production' and campaign_id is null and mode = 'single';

-- Whether a value passes a filter. A filter that is not set passes everything.
create macro passes(value, wanted) as wanted is null or value = wanted;

-- Weighted scores as their mean, their variance, and the number of equal observations that they are worth.
create macro sample_of(weight, weight_squares, total, squares) as {
    mean: total / weight,
    spread: squares / weight - (total / weight) ^ 2,
    effective_n: coalesce(weight * weight / weight_squares, 0)
};

-- Human stars, 1 to 5, on the scale of scores.
create macro stars_as_score(stars) as (stars - 1) / 4;

-- Some graders name a criterion after each thing that they check. Of very many, the rare ones count as one.
create macro criterion_or_other(name, uses, names, all_uses) as
    if(names > 100 and uses < 0.01 * all_uses, 'checks that differ from run to run', name);
