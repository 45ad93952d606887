"""An example plugin, with one node type and one adapter kind."""
