-- One row if this call is stored.
select number from stored_calls where called_at = $called_at and job_id = $job_id and number = $number
