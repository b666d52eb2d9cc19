-- One row per run, in its latest state, with every stored column.
select * from stored_runs anti join stored_replaced_runs using (row_id)
