"""Synthetic logs, test sets and agents to try things on."""
