-- One row per rubric on which a candidate run was compared with its production run.
select judge, rubric, paired_run_id, candidate_score, production_score, preference, is_flipped
from pair_verdicts
where run_id = $run_id and started_at between $since and $until
order by judge, rubric
