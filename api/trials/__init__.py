"""Trying a flow with no side effects: on mocks, or on what past runs recorded."""
