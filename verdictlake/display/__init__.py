"""HTML for the pages and for notebooks, in which text from logs, judges and people stays text."""
