"""Signed requests that tell a service that a run has ended."""
