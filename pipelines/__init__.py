"""The jobs that write to a lake: ingest, grading, alerts and campaigns."""
