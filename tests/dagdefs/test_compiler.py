import pytest

from tests.dagdefs.driving import compiled, node_problem, problem, problems
from tests.flows import decision, flow, node, other, post, predicate, transform

VIP = decision("vip", "eq", True)
BY_SIZE = node("router.switch", cases=[{"port": "big", "operator": "gt", "value": 5}])
TWO = (
    "nodes: [{id: req, type: request}, {id: a, type: merge}]\nconnections:\n- {from: req, to: a}\n"
)

# The definition, then the problem's node_ids and some of its words, by its code.
REFUSALS = {
    "cycle_detected": [
        (flow("req -> a -> b -> c -> a", "b -> below -> res"), "a b c", "remove a connection"),
        (flow("req -> a -> a"), "a", "cycle"),
        (flow("req -> a ~> b ~> a"), "a b", "cycle"),
    ],
    "unknown_node_type": [
        (flow("req -> n", n=node("mrege")), "n", "Did you mean `merge`?"),
        (flow("req -> n", n=node("xyz")), "n", "The types are request, "),
    ],
    "unknown_adapter": [
        (flow("req -> n", n={"adapter": "backend"}), "n", "Did you mean `Backend`?"),
        (flow("req -> n", n={"fallback": [{"adapter": "Zzz"}]}), "n", "adapters file"),
    ],
    "unknown_node": [(TWO + "- {from: reqq, to: a}", "a", "Did you mean `req`?")],
    "unknown_port": [
        (flow("req -> d -> a", d=VIP), "d a", "one of yes, no"),
        (flow("req -> s", "s.tiny -> a", s=BY_SIZE), "s a", "one of big, default"),
        (flow("req -> res -> a"), "res a", "nothing can follow it"),
        (flow("req -> a", "a.yes ~> b"), "a b", "takes no `port`"),
    ],
    "duplicate_id": [
        ("nodes: [{id: a, type: request}, {id: a, type: merge}]", "a", "rename one"),
        (flow("req -> a -> b", b={"name": "a"}), "a b", "rename one"),
    ],
    "port_type_mismatch": [
        (flow("req -> t -> m", t=transform({}), m={"strategy": "concat"}), "t m", "takes array"),
        (
            flow("req -> t -> m", t=node("template.string", template="x"), m={"strategy": "deep"}),
            "t m",
            "Put a transform",
        ),
    ],
    "invalid_connection": [
        (flow("req -> d", "d.no -> a", "d.no -> b", d=VIP), "d b", "second NO"),
        (flow("req -> d", "d.yes -> e", d=VIP, e=VIP), "d e", "Put a node between them"),
        (flow("req -> a ~> b", b=node("adapter")), "a b", "two slots"),
        (flow("req -> a", "req -> a"), "req a", "twice"),
        (TWO.replace("to: a", "to: a, use_result: true"), "req a", "need `type: dependency`"),
    ],
    "unreachable_node": [(flow("req -> res", "stray -> res"), "stray", "connect it or remove it")],
    "unresolved_reference": [
        (flow("req -> a", "req -> t", t=transform("{{ nodes.a }}")), "t", "Connect `a` to it"),
        (flow("req -> t", t=transform("{{ nodes.t }}")), "t", "does not come before it"),
        (flow("req -> crm -> t", t=transform("{{ nodes.crn }}")), "t", "Did you mean `crm`?"),
        (flow("req -> d", d=decision("", "present", None, "slot_result:x")), "d", "slot `x`"),
        (flow("req -> a", a={"fallback": [other("/{{ nodes.x }}")]}), "a", "does not exist"),
        (flow("req -> a", settings={"business_key": "{{ input.id }}"}), "", "`request` or `nodes`"),
        (flow("req -> a", settings={"business_key": "{{ id }}"}), "", "start from `request`"),
        (flow("req -> a", settings={"sensitive": ["nodes.b.pin"]}), "", "does not exist"),
    ],
    "unsafe_retry": [(flow("req -> n", n=post(retry={"attempts": 2})), "n", "`idempotent: true`")],
    "invalid_definition": [
        ("[1]", "", "A flow is a mapping"),
        ("nodes: {a: 1}", "", "`nodes` should be a list"),
        ("nodes: []", "", "needs a node of type `request`"),
        ("nodes: [{id: r, type: source}, {type: merge}]", "", "needs a name as its `id`"),
        (TWO.replace(", type: merge", ""), "a", "needs a `type`"),
        (TWO + "- {from: req}", "", "`connections[1].to` is required"),
        (flow("req -> a", again=node("source")), "again", "second entry"),
        (flow("req -> 2nd"), "2nd", "not start with a digit"),
        (flow("req -> a", settings={"dispatch": "eager"}), "", "'layers' or 'ready'"),
        (flow("req -> a", settings={"schema_version": 2}), "", "`schema_version` should be 1"),
        (flow("req -> a", settings={"input_schema": {"type": "text"}}), "", "at `type`"),
        (flow("req -> a", settings={"business_key": "{{ request.body"}), "", "no `}}`"),
        (flow("req -> a", settings={"sensitive": ["nodes.a[*].pin"]}), "", "plain path"),
        (
            flow("req -> n", n=node("util.delay", ms=1), settings={"mode": "express"}),
            "n",
            "use `mode: standard`",
        ),
        (flow("req -> n", n=node("router.race"), settings={"mode": "express"}), "n", "express"),
    ],
}


@pytest.mark.parametrize(
    ("code", "definition", "node_ids", "says"),
    [
        pytest.param(code, *case, id=f"{code}: {case[-1]}")
        for code, cases in REFUSALS.items()
        for case in cases
    ],
)
def test_a_refusal_names_its_nodes_its_line_and_the_cure(code, definition, node_ids, says):
    found = problem(definition)
    assert (found.code, found.node_ids) == (code, tuple(node_ids.split()))
    assert says in found.message
    assert found.line


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        ({"timeout": 5}, "`timeout` is not a known field"),
        ({"timeout_ms": True}, "not a boolean"),
        ({"retry": 3}, "`retry` should be a mapping"),
        ({"fallback": [{"value": 1, "adapter": "Backend"}]}, "either `adapter` and `args`, or"),
        ({"fallback": [{}]}, "either `adapter` and `args`, or"),
        (node("transform"), "`value` is required"),
        (node("template.string", template=["a"]), "should be text"),
        (node("router.switch", cases=[]), "at least 1 item"),
        (node("router.switch", cases=[{"port": "a", "operator": "eq"}]), "needs a `value`"),
        (node("router.switch", cases=[{"port": "*", "operator": "absent"}]), "use `default`"),
        (node("decision", all=[predicate("a", "is")]), "`all[0].operator` should be 'eq'"),
    ],
)
def test_a_wrong_field_is_one_problem_that_names_it(fields, says):
    found = node_problem(fields)
    assert (found.code, found.node_ids) == ("invalid_definition", ("n",))
    assert says in found.message


@pytest.mark.parametrize(
    ("definition", "meant"),
    [
        (flow("req -> n", n={"timeout": 5}), "timeout_ms"),
        (flow("req -> n", n={"retry": {"attemps": 2}}), "attempts"),
        (flow("req -> n", n={"args": {"header": {}}}), "headers"),
        (flow("req -> n", n={"args": {"params": {}}}), None),
        (
            flow("req -> n", n={"fallback": [{"adapter": "Reports", "args": {"param": {}}}]}),
            "params",
        ),
        (flow("req -> n", n=node("decision", **{"not": {"feild_path": "a"}})), "field_path"),
        ({"nodes": flow("req -> n")["nodes"], "conections": []}, "connections"),
        ({"nodes": flow("req -> n")["nodes"], "edges": []}, None),
        (flow("req -> n") | {"connections": [{"form": "req", "to": "n"}]}, "from"),
    ],
)
def test_an_unknown_field_gets_the_nearest_name_that_its_place_takes(definition, meant):
    [message] = [it.message for it in problems(definition) if "not a known field" in it.message]
    assert message.endswith(f"field. Did you mean `{meant}`?" if meant else "field.")


def test_every_problem_is_reported_at_once_in_the_order_of_the_file():
    text = """\
        timeout_ms: soon
        nodes:
          - {id: req, type: request}
          - id: a
            type: slot
            adapter: Missing
          - id: b
            type: marge
          - {id: c, type: transform, value: "{{ nodes.lost }}"}
          - {id: lost, type: merge}
          - id: e
            type: response
            status: 99
          - {id: m1, type: merge}
          - {id: m2, type: merge}
        connections:
          - {from: req, to: a}
          - {from: a, to: b}
          - {from: b, to: c}
          - {from: c, port: side, to: e}
          - {from: c, to: nowhere}
          - {from: c, to: m1}
          - {from: m1, to: m2}
          - {from: m2, to: m1}
    """
    assert [(it.line, it.code) for it in problems(text)] == [
        (1, "invalid_definition"),
        (6, "unknown_adapter"),
        (8, "unknown_node_type"),
        (9, "unresolved_reference"),
        (10, "unreachable_node"),
        (13, "invalid_definition"),
        (14, "cycle_detected"),
        (20, "unknown_port"),
        (21, "unknown_node"),
    ]


def test_two_cycles_are_two_problems_without_the_node_between_them():
    found = problems(flow("req -> a -> b -> a", "b -> between -> x -> y -> x"))
    assert [it.node_ids for it in found] == [("a", "b"), ("x", "y")]


def test_nothing_may_lead_into_the_entry():
    found = problems(flow("req -> a -> req"))
    assert {it.code for it in found} == {"invalid_connection", "cycle_detected"}


def test_the_name_in_the_file_must_be_the_one_that_it_is_published_under():
    named = flow("req -> res", settings={"name": "quote"})
    assert compiled(named).flow == compiled(named, name="quote").flow == "quote"
    assert "published as `price`" in problem(named, name="price").message
    assert "cannot name a flow" in problem(flow("req -> res"), name="a/b").message


@pytest.mark.parametrize("name", ["Authorization", "cookie", "X-API-KEY", "X-Session-Token"])
def test_a_credential_header_cannot_be_read(name):
    for reader in (
        transform(f'{{{{ request.headers."{name}" }}}}'),
        decision(name, "present", None, "request_header"),
        node("util.guard", data_source="request_header", any=[predicate(name, "present")]),
    ):
        assert "credential" in node_problem(reader).message


def test_a_header_that_only_sounds_like_a_credential_can_be_read():
    reader = transform(['{{ request.headers."X-Page-Token" }}', "{{ request.headers.Author }}"])
    assert compiled(flow("req -> n", n=reader)).headers == ("author", "x-page-token")


def test_a_callback_needs_an_adapter_that_can_sign():
    def calling_back(adapter):
        return flow("req -> res", settings={"callback": {"adapter": adapter}})

    assert compiled(calling_back("Signing")).definition.callback.adapter == "Signing"
    assert "cannot sign" in problem(calling_back("Backend")).message
    assert problem(calling_back("Nowhere")).code == "unknown_adapter"
