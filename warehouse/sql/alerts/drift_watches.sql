-- One row per series that drift alerts watch.
select * from stored_drift_watches
