"""What plugin authors import. docs/plugins.md shows how to use it."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tracewalk.authoring import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that a command pays only for what it needs.
    if name[0].isupper() or name in ("not_sent_yet", "sending"):
        from tracewalk import authoring

        return getattr(authoring, name)
    raise AttributeError(f"module 'tracewalk' has no attribute {name!r}")
