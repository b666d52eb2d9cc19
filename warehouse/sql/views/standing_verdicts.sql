-- One row per run, judge and rubric: the current verdict, or the failure that left it without one.
select * from stored_verdicts anti join stored_replaced_verdicts using (row_id)
