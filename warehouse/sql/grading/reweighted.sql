-- One row per standing verdict of a sampled run, with the rate at which it is sampled now.
with wanted as (
    select run_id, started_at, judge, if(paired_row_id is null, 'single', 'pair') as mode, rate
    from sampled
    inner join current_runs using (row_id)
)
select verdict.* replace (rate as sample_percent)
from standing_verdicts as verdict
inner join wanted using (started_at, run_id, judge, mode)
where coalesce(sample_percent, 0) < rate
