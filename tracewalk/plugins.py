"""Finds the node types and adapter kinds that installed packages add."""

import functools
from importlib.metadata import EntryPoint, entry_points

from activities.adapter import Adapter
from activities.kinds import BUILT_IN_KINDS
from dagdefs.nodes.contract import Node
from dagdefs.registry import REGISTRY
from tracewalk.errors import CommandError

ENTRY_POINT_GROUP = "tracewalk.plugins"


@functools.cache
def load_plugins() -> dict[str, type[Adapter]]:
    """Adds them to the registry. Gives every adapter kind, the built-in ones too."""
    kinds = dict(BUILT_IN_KINDS)
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            _register(entry, kinds)
        except Exception as error:
            raise CommandError(f"The plugin {entry.value} cannot be loaded: {error!r}") from error
    return kinds


def _register(entry: EntryPoint, kinds: dict[str, type[Adapter]]) -> None:
    declared = entry.load()
    if isinstance(declared, type) and issubclass(declared, Adapter):
        REGISTRY.register(declared.Args)
        kinds[declared.Args.kind] = declared
    elif isinstance(declared, type) and issubclass(declared, Node):
        REGISTRY.register(declared)
    else:
        raise TypeError("it should be a subclass of tracewalk.Node or tracewalk.Adapter")
