"""A flow with every node type, every adapter kind and most fields."""

from tests.flows import decision, each, flow, node, other, predicate, transform, undone

EVERY_TYPE = flow(
    "req -> guard -> log -> stock -> try",
    "try.ok -> d",
    "d.yes -> rows -> m",
    "d.no -> keep -> text -> m",
    "try.error -> sorry -> m",
    "log -> size",
    "keep -> ask.approved -> lines -> sub",
    "ask.timeout -> unanswered",
    "size.bulk -> wait -> race",
    "size.default -> score -> race -> both",
    "rows ~use_result,run_anyway~> audit -> both -> m -> res",
    settings={
        "description": "Everything at once.",
        "input_schema": {"type": "object", "properties": {"units": {"minimum": 0.5}}},
        "timeout_ms": 5000,
        "business_key": "sku-{{ request.body.sku }}",
        "sensitive": ["request.body.card"],
    },
    guard=node(
        "util.guard", all=[predicate("sku", "present"), {"not": predicate("units", "lt", 1)}]
    ),
    log=node("util.log", message="{{ request.headers.\"x-shop\" || 'no shop' }}"),
    stock={
        "args": {"path": "/stock/{{ input.sku }}", "query": {"n": "{{ input.units }}"}},
        "retry": {"attempts": 2},
        "fallback": [other("/cache"), {"value": None}],
        "position": {"x": 1, "y": 2.5},
    },
    d=decision("units", "in", [1, 2.5]),
    rows={"adapter": "Reports", "args": {"query": "select %s", "params": ["{{ nodes.stock }}"]}},
    keep=node("router.filter", **predicate("", "neq", "gone")),
    text=node("template.string", template="{{ input }}!"),
    sorry=transform({"code": "{{ input.code }}", "retry": None}),
    size=node(
        "router.switch", field_path="units", cases=[{"port": "bulk", "operator": "gt", "value": 9}]
    ),
    wait=node("util.delay", ms=5),
    score=node("adapter", adapter="Scoring", args={"name": "score", "input": None}),
    ask=node("wait.signal", approval=True, message="{{ input }}?", payload_schema={"required": []}),
    unanswered=transform(None),
    lines=each(undone("/undo/{{ index }}"), items=[1, "{{ input }}"], tolerate=1),
    sub=node("flow.call", flow="another", input={"all": "{{ input }}"}),
    race=node("router.race"),
    both=node("router.all"),
    audit={"args": {"method": "POST"}, "required": True},
    res={"status": 201, "headers": {"X-Sku": "{{ request.body.sku }}"}},
    **{"try": node("router.try")},
)
