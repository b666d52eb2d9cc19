-- One row: the mean length of this judge's replies so far, thinking included.
select sum(output_tokens) / nullif(sum(calls), 0) as output_tokens
from stored_gradings
where judge = $judge and judge_version = $version and output_tokens is not null
