"""Describes what is registered, for editors and for the reference docs."""

import inspect

from pydantic import BaseModel

from dagdefs.definition import Connection, FlowSettings
from dagdefs.model import Model
from dagdefs.nodes.contract import Adapters, Node, PortType
from dagdefs.registry import Registry
from dagdefs.values import Json

Schema = dict[str, Json]


class NodeType(Model):
    type: str
    category: str
    description: str
    accepts: PortType | None
    """The type of its inputs, or null for the flow's entry."""
    ports: dict[str, PortType]
    """Its outputs. `*` stands for any number of named ports."""
    fields: Schema
    """A JSON Schema for a node of this type."""


class AdapterKind(Model):
    kind: str
    description: str
    args: Schema


class NamedAdapter(Model):
    name: str
    kind: str


class Catalog(Model):
    node_types: list[NodeType]
    adapter_kinds: list[AdapterKind]
    adapters: list[NamedAdapter]
    """Those that the operator has set up."""
    flow: Schema
    """A JSON Schema for a flow's own fields."""
    connection: Schema


def describe_catalog(registry: Registry, adapters: Adapters) -> Catalog:
    return Catalog(
        node_types=[_node_type(declared) for declared in registry.list()],
        adapter_kinds=[
            AdapterKind(kind=kind, description=_summary(args), args=args.model_json_schema())
            for kind, args in registry.kinds.items()
        ],
        adapters=[NamedAdapter(name=name, kind=it.kind) for name, it in adapters.items()],
        flow=FlowSettings.model_json_schema(),
        connection=Connection.model_json_schema(),
    )


def _node_type(declared: type[Node]) -> NodeType:
    return NodeType(
        type=declared.type_name,
        category=declared.category,
        description=_summary(declared),
        accepts=declared.accepts,
        ports=dict(declared.ports),
        fields=declared.model_json_schema(),
    )


def _summary(declared: type[BaseModel]) -> str:
    return inspect.cleandoc(declared.__doc__ or "")
