-- One row per judge that has raised an alert by failing, and has not recovered.
select judge from stored_failing_judges
