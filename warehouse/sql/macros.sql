-- Definitions that several queries share.

-- The instant at which a day begins in a time zone.
create macro day_start(day, tz) as timezone(tz, day::timestamp);

-- The row of a window's `calendar` that an instant falls in.
create macro slot_of(instant, start, slot_seconds) as
    (epoch_us(instant) - epoch_us(start)) // (slot_seconds::bigint * 1000000);

-- Whether a value passes a filter. A filter that is not set passes everything.
create macro passes(value, wanted) as wanted is null or value = wanted;
