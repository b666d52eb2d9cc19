-- One row per candidate run, judge and rubric: the current comparison with its production run.
select
    verdict.run_id, paired_run_id, agent, arm, started_at, judge, rubric,
    candidate_score, production_score,
    if(is_flipped, 0, candidate_score - production_score) as difference,
    preference, is_flipped, sample_percent, judge_version, grading_id, graded_at
from standing_verdicts as verdict
inner join stored_comparisons using (grading_id, rubric)
where mode = 'pair'
