"""Statistics on aggregates from SQL."""
