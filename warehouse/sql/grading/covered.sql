-- One row per run, or pair of runs, and judge that some span samples.
-- The draw depends on the run alone, so a higher rate holds a lower one, and all judges get the same runs.
select
    row_id, run_id, paired_row_id, mode, started_at, sequence, content_hash, judge, judge_version,
    max(sample_percent) as sample_percent,
    string_agg(span, ' ') as spans,
    max(regrade_through) as regrade_through,
    bool_and(is_for_graded) as is_for_graded
from ({matches}) as matches
inner join spans using (selection)
where sequence > after and sequence <= through and started_at >= since and hash(run_id) % $parts = $part
    and md5_number_lower(sampled_by) % 1000000 < sample_percent * 10000
group by row_id, run_id, paired_row_id, mode, started_at, sequence, content_hash, judge, judge_version
