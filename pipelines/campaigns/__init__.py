"""Sends tests to a model or agent. Its answers are runs, and the built-in graders are their judges."""
