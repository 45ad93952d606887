"""The error that ends a command."""


class CommandError(Exception):
    """A problem that the user can mend. The command prints its message, without a traceback."""
