-- One row per time that a rule's filters or instructions changed, began to apply or stopped applying.
with revisions as (
    select
        name as rule, revision, saved_at,
        (body -> 'agents')::text[] as agents,
        (body -> 'judges')::text[] as judges,
        if(
            is_retired or (body ->> 'paused') = 'true' or (body ->> 'trigger') = 'manual' or (body ->> 'mode') = 'pair',
            ['[]', ''],
            [coalesce(body ->> 'filters', '[]'), coalesce(body ->> 'instructions', '')]
        ) as selection
    from stored_definitions
    where kind = 'rule'
)
select rule, saved_at, agents, judges
from revisions
qualify selection <> lag(selection, 1, ['[]', '']) over (partition by rule order by revision)
