"""Everything that `tracewalk dev` runs on one machine."""
