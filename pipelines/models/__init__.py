"""Paid calls to models: one place for providers, retries, concurrency, prices and the budget."""
