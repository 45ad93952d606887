"""Writes flow definitions for tests.

    flow("req -> d", "d.yes -> a -> res", "a ~> b", d=decision("tier", "eq", "gold"))

`->` is a connection and `~>` a dependency, with options as in `a ~use_result~> b`. A node that is
not described is the request (`req`), a response (`res`, `res2`, ...), a merge (`m`, `m2`, ...) or
else a slot that GETs its own id from the adapter `Backend`.
"""

import re

_ARROW = re.compile(r"\s*(->|~[a-z_,]*~?>)\s*")
_OPTIONS = {"use_result": {"use_result": True}, "run_anyway": {"on_skip": "run_anyway"}}


def flow(*paths, settings=None, **described):
    connections = [connection for path in paths for connection in _connections(path)]
    connected = [connection[end] for connection in connections for end in ("from", "to")]
    nodes = [
        _node(name, described.get(name, {})) for name in dict.fromkeys([*connected, *described])
    ]
    return {**(settings or {}), "nodes": nodes, "connections": connections}


def node(type, **fields):
    return {"type": type, **fields}


def predicate(field_path, operator, value=None, **fields):
    compared = {} if value is None else {"value": value}
    return {"field_path": field_path, "operator": operator, **compared, **fields}


def decision(field_path, operator, value=None, data_source="request_body", **fields):
    return node(
        "decision", **predicate(field_path, operator, value, data_source=data_source), **fields
    )


def transform(value):
    return node("transform", value=value)


def post(**fields):
    """A slot that is not safe to repeat."""
    return {**fields, "args": {"method": "POST", **fields.get("args", {})}}


def undone(path, **fields):
    """A write that a POST to this path compensates."""
    undo = {"adapter": "Backend", "args": {"method": "POST", "path": path, "body": "{{ result }}"}}
    return post(compensate=undo, **fields)


def each(call=None, **fields):
    """A for-each that by default GETs `/each/<item>`."""
    if "flow" not in fields:
        call = call or {}
        args = {"path": "/each/{{ item }}", **call.get("args", {})}
        fields["call"] = {"adapter": "Backend", **call, "args": args}
    return node("flow.foreach", **fields)


def other(path, **args):
    """A fallback to another path of the same backend."""
    return {"adapter": "Backend", "args": {"path": path, **args}}


def _connections(path):
    parts = _ARROW.split(path)
    for source, arrow, target in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
        name, _, port = source.partition(".")
        connection = {"from": name, "to": target.partition(".")[0]} | (
            {"port": port} if port else {}
        )
        if arrow != "->":
            connection["type"] = "dependency"
            for option in re.findall("[a-z_]+", arrow):
                connection |= _OPTIONS[option]
        yield connection


def _node(name, fields):
    fields = {"id": name, "type": _usual_type(name), **fields}
    if fields["type"] in ("slot", "adapter") and "adapter" not in fields:
        fields |= {"adapter": "Backend", "args": {"path": f"/{name}", **fields.get("args", {})}}
    return fields


def _usual_type(name):
    for pattern, type in ((r"req", "request"), (r"res[0-9]*", "response"), (r"m[0-9]*", "merge")):
        if re.fullmatch(pattern, name):
            return type
    return "slot"
