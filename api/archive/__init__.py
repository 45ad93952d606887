"""Keeps every closed run for longer than Temporal does, and finds runs again."""
