"""Resuming runs that ended early, one at a time or in bulk."""
