"""Finds what a flow would do on every combination of branches, without trying each one."""
