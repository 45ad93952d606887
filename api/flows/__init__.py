"""Stored flows and their immutable versions."""
