"""From log files and frames to runs."""
