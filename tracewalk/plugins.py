"""Finds the node types and adapter kinds that installed packages add."""

import functools
import inspect
from importlib.metadata import entry_points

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
            _register(entry.load(), kinds)
        except Exception as error:
            package = entry.dist.name if entry.dist else entry.module
            raise CommandError(
                f"The plugin {entry.value} cannot be loaded: {type(error).__name__}: {error}\n"
                f"Mend or uninstall the package {package}."
            ) from error
    return kinds


def _register(declared: object, kinds: dict[str, type[Adapter]]) -> None:
    if isinstance(declared, type) and issubclass(declared, Node):
        _register_node(declared)
    elif isinstance(declared, type) and issubclass(declared, Adapter):
        _register_kind(declared, kinds)
    else:
        raise TypeError("it should be a subclass of tracewalk.Node or tracewalk.Adapter")


def _register_node(node: type[Node]) -> None:
    if REGISTRY.has(node.type_name) and REGISTRY.get(node.type_name) is not node:
        raise _taken(f"node type `{node.type_name}`", REGISTRY.get(node.type_name))
    if node.run is Node.run:
        raise TypeError("it should define `run`")
    node.model_json_schema()  # Or one field that has no schema would break the whole catalog.
    REGISTRY.register(node)


def _register_kind(adapter: type[Adapter], kinds: dict[str, type[Adapter]]) -> None:
    kind = adapter.Args.kind
    if kinds.setdefault(kind, adapter) is not adapter:
        raise _taken(f"adapter kind `{kind}`", kinds[kind])
    if inspect.isabstract(adapter):
        raise TypeError("it should define `call`")
    adapter.Args.model_json_schema()
    REGISTRY.register(adapter.Args)


def _taken(name: str, owner: type) -> ValueError:
    return ValueError(f"the {name} belongs to {owner.__module__}:{owner.__qualname__} already")
