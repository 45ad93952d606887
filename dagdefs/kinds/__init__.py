"""The `args` of each built-in adapter kind: what a flow may ask of it."""
