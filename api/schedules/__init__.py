"""Flows that start by the clock."""
