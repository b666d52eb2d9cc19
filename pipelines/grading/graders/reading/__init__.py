"""How graders read a run: its expectations, turns, arguments, figures and periods."""
