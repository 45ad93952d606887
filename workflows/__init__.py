"""The Temporal interpreter, and the reading of its history back into a trace."""
