"""All I/O of a run: the adapters that calls go through."""
