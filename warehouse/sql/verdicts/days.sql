-- One row per UTC day that has verdicts or sums of them, with a time in it.
select min(started_at) as started_at from production_verdicts group by utc_day(started_at)
union all
select distinct day from stored_daily_scores
