"""Altair charts, the same in the pages and in a notebook."""
