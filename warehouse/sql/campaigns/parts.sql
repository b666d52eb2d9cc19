-- One row per target, grader model or test set that a file named, as it was last named.
select name, arg_max(body, sequence) as body from stored_campaign_parts where kind = $kind group by name order by name
