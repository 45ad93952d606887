"""Write the node reference from the catalog.

Usage: python scripts/node_reference.py > docs/nodes.md
"""

import json
from collections.abc import Iterator, Set

from dagdefs.catalog import NodeType, Schema, describe_catalog
from dagdefs.nodes.contract import Node
from dagdefs.predicates import Predicate
from dagdefs.registry import Registry

INTRODUCTION = """\
# Nodes

<!-- Written by scripts/node_reference.py. To change it, edit the classes in dagdefs/nodes. -->

Every node has an `id` and a `type`, and may have a `label` and a `position: {x, y}` for the canvas.
[Flow files](flows.md) explains templates, predicates and which nodes run, and
[Adapters](adapters.md) gives the `args` of each kind of backend. `GET /v1/catalog` has this page as
JSON Schema, with the types that plugins add.
"""
PREDICATE_FIELDS = {field.alias or name for name, field in Predicate.model_fields.items()}
TYPE_NAMES = {"string": "text", "object": "mapping"}


def page() -> Iterator[str]:
    types = describe_catalog(Registry(), {}).node_types
    yield INTRODUCTION
    yield from ["| Type | Category | Takes | Output ports |", "|---|---|---|---|"]
    for it in types:
        ports = ", ".join(f"`{name}`: {type}" for name, type in it.ports.items()) or "none"
        link = f"[`{it.type}`](#{it.type.replace('.', '')})"
        yield f"| {link} | {it.category} | {it.accepts or 'nothing'} | {ports} |"
    yield "\nThe ports of a `merge`, `transform`, `router.switch` or `wait.signal` follow"
    yield "from its fields."
    for it in types:
        yield from section(it)
    parts = {name: part for it in types for name, part in it.fields.get("$defs", {}).items()}
    for name in ("Predicate", "Case", "Retry", "Fallback", "Compensate", "AdapterCall"):
        yield f"\n## {name}"
        yield from table(parts[name], set())


def section(node: NodeType) -> Iterator[str]:
    yield f"\n## `{node.type}`\n\n{node.description}"
    hidden = set(Node.model_fields)
    if node.fields["properties"].keys() >= PREDICATE_FIELDS:
        hidden |= PREDICATE_FIELDS
        yield "It has the fields of a [predicate](#predicate)."
    yield from table(node.fields, hidden)


def table(schema: Schema, hidden: Set[str]) -> Iterator[str]:
    fields = {name: it for name, it in schema["properties"].items() if name not in hidden}
    if fields:
        yield "\n| Field | Type | Default | Meaning |\n|---|---|---|---|"
    for name, field in fields.items():
        default = "" if field.get("default") is None else f"`{json.dumps(field['default'])}`"
        default = "required" if name in schema.get("required", ()) else default
        yield f"| `{name}` | {type_of(field)} | {default} | {field.get('description', '')} |"


def type_of(field: Schema) -> str:
    match field:
        case {"anyOf": [first, *_]}:
            return type_of(first)
        case {"$ref": "#/$defs/Operator"}:
            return "[operator](flows.md#predicates)"
        case {"$ref": reference}:
            name = reference.rpartition("/")[2].lower()
            return f"[{name}](#{name})"
        case {"enum": choices}:
            return ", ".join(f"`{choice}`" for choice in choices)
        case {"const": only}:
            return f"`{only}`"
        case {"x-template": gives}:
            return f"{'JSON' if gives == 'json' else gives} with templates"
        case {"items": items}:
            return f"list of {type_of(items)}"
        case {"minimum": least, "maximum": most}:
            return f"{least} to {most}"
    return str(TYPE_NAMES.get(field["type"], field["type"]))


if __name__ == "__main__":
    print("\n".join(page()))
