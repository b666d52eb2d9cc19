"""The figures of a window of days: what is scanned, and how means come from it."""
