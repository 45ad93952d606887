"""The HTTP facade: routes, the store and the archive."""
