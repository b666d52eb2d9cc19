-- One row: the current budget, as JSON.
select coalesce(arg_max(body, revision), '{}') as body
from stored_definitions
where kind = 'setting' and name = 'budget'
