"""Flows as data: definitions, the node catalog, the compiler and the scheduler. No I/O."""
