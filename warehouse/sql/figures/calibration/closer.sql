-- One row per rubric: for each run, how much closer to people the draft is than the current version.
select
    draft.rubric,
    list(round(abs(current.score - current.other_score) - abs(draft.score - draft.other_score), 12)) as gains
from (from matched where judge = 'draft') as draft
inner join (from matched where judge = 'current') as current
    on current.run_id = draft.run_id and current.rubric is not distinct from draft.rubric
group by draft.rubric
