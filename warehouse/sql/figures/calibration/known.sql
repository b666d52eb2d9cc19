-- One row per score that the judge's current version has given already, with the cost of its grading.
select run_id, rubric, score, cost_usd
from judged
left join (select grading_id, cost_usd from stored_gradings where judge = $judge) using (grading_id)
where run_id in $runs and ($version is null or judge_version = $version)
