"""Hides what a flow marks `sensitive`, wherever in its run the value was copied or used.

Taints flow down the graph as the values did. Where that cannot be followed, as through a plugin's
node, everything that might be sensitive is masked.
"""

import functools
from dataclasses import replace

from dagdefs.calls import Call
from dagdefs.copies import Copies
from dagdefs.erasure import Written, has_form_of, map_parts
from dagdefs.evidence import Evidence
from dagdefs.fieldpath import FieldPath, parse_field_path
from dagdefs.nodes.built_in import BUILT_IN_NODES
from dagdefs.predicates import SLOT_SOURCE
from dagdefs.record import RunRecord
from dagdefs.taint import (
    CLEAN,
    MASKED,
    WHOLE,
    Taint,
    Taints,
    at,
    below,
    keyed,
    mask,
    mask_members,
    union,
)
from dagdefs.trace import Answer, Echo, NodeData, NodeStatus, NodeTrace, Request

_BUILT_IN = {node.type_name for node in BUILT_IN_NODES}
_OUTPUT_TEMPLATE = {"transform": "value", "template.string": "template", "response": "body"}


def masked(record: RunRecord) -> RunRecord:
    """`record` must be whole: a value is recognised by where else it occurs."""
    if record.plan.is_sensitive:
        return _Masking(record).record()
    if record.plan.reaches_sensitive:
        data = {name: it.model_copy(update={"debts": None}) for name, it in record.data.items()}
        return replace(record, data=data)
    return record


class _RunTaints(Taints):
    """By the way that one run went. Nodes must be added in order."""

    def __init__(self, record: RunRecord) -> None:
        super().__init__(record.plan)
        self._data = record.data
        self._keys = {name: self._key(node) for name, node in self.written.items()}
        self._slots = {key: name for name, key in self._keys.items()}
        self._joined: dict[str, Taint] = {}
        for node_id, data in reversed(record.data.items()):
            if data.echo and (taint := self.outputs[node_id]):
                self._pass_up(node_id, data, taint)

    def joined(self, node_id: str) -> Taint:
        if node_id not in self._joined:
            sources = list(self._sources(node_id).values())
            is_sole = len(sources) == 1
            self._joined[node_id] = self.outputs[sources[0]] if is_sole else self.keyed(node_id)
        return self._joined[node_id]

    def keyed(self, node_id: str) -> Taint:
        return keyed((key, self.outputs[name]) for key, name in self._sources(node_id).items())

    def deps(self, node_id: str) -> Taint:
        return keyed((self._keys[it], self.outputs[it]) for it in self.sources_of_deps[node_id])

    def local(self, node_id: str, path: FieldPath) -> Taint:
        return WHOLE

    def found(self, node_id: str, evidence: Evidence) -> Taint:
        path = parse_field_path(evidence["field_path"])
        match evidence["data_source"]:
            case "input":
                return below(self.input(node_id), path)
            case "request_header":
                return self.read(node_id, ("request", "headers", ".".join(map(str, path))))
            case "request_body" | "request_query" as source:
                return below(self.request, (source.removeprefix("request_"), *path))
        name = evidence["data_source"].removeprefix(SLOT_SOURCE)
        return below(self.outputs[self._slots.get(name, name)], path)

    def _sources(self, node_id: str) -> dict[str, str]:
        return self._data[node_id].inputs if node_id in self._data else {}

    def _pass_up(self, node_id: str, data: NodeData, taint: Taint) -> None:
        """What a node merely passed on is sensitive where it came from, too."""
        if node_id == self.entry:
            self.request |= keyed([("body", taint)])
        is_sole = data.echo is Echo.INPUT and len(data.inputs) == 1
        for key, source in data.inputs.items():
            self.outputs[source] |= taint if is_sole else below(taint, [key])

    @staticmethod
    def _key(node: Written) -> str:
        is_named = node["type"] in ("slot", "wait.signal") and node.get("name")
        return str(node["name"] if is_named else node["id"])


class _Masking:
    def __init__(self, record: RunRecord) -> None:
        self._whole = record
        self._taints = taints = _RunTaints(record)
        self._copies = Copies()
        self._hidden_messages: set[str] = set()
        self._data: dict[str, NodeData] = {}
        self._copies.learn(dict(record.request), taints.request)
        for node_id, data in record.data.items():
            self._copies.learn(data.output, taints.outputs[node_id])
        taints.request = union([taints.request, self._copies.find(dict(record.request))])

    def record(self) -> RunRecord:
        trace, ending = self._whole.trace, self._whole.ending
        nodes = tuple(map(self._node, trace.nodes))
        error = trace.error
        if error and self._is_hidden(error.message):
            error = error.model_copy(update={"message": MASKED})
        key_taint = self._taints.of("", self._whole.plan.definition.business_key)
        key = mask(trace.business_key, key_taint)
        if ending:
            answer = ending.answer and self._answer(ending.answer)
            ending = ending.model_copy(update={"answer": answer, "error": error})
        trace = trace.model_copy(update={"nodes": nodes, "error": error, "business_key": key})
        request = self._request(self._whole.request)
        shown = replace(self._whole, request=request, trace=trace, ending=ending, data=self._data)
        return replace(shown, signals=())

    def _request(self, request: Request) -> Request:
        taint = self._taints.request
        return Request(
            body=mask(request.body, below(taint, ["body"])),
            headers=mask_members(request.headers, below(taint, ["headers"])),
            query=mask_members(request.query, below(taint, ["query"])),
        )

    def _node(self, node: NodeTrace) -> NodeTrace:
        data = self._whole.data.get(node.node_id)
        if data is not None:
            calls = tuple(map(self._call, data.calls))
            taints = (self._taints.outputs[node.node_id], self._made(node, data))
            taint = union([*taints, self._copies.find(data.output)])
            self._taints.outputs[node.node_id] = taint
            changes = {"calls": calls, "output": mask(data.output, taint), "debts": None}
            self._data[node.node_id] = data.model_copy(update=changes)
        evidence = node.evidence and self._evidence(node.node_id, node.evidence)
        return node.model_copy(update={"message": self._message(node), "evidence": evidence})

    def _made(self, node: NodeTrace, data: NodeData) -> Taint:
        """What a node's output takes from above. A backend's reply takes nothing."""
        taints, node_id = self._taints, node.node_id
        written = taints.written[node_id]
        if data.echo:
            return taints.input(node_id) if data.echo is Echo.INPUT else taints.keyed(node_id)
        if field := _OUTPUT_TEMPLATE.get(node.type):
            return taints.of(node_id, written.get(field))
        match node.type:
            case "merge":
                return union(taints.outputs[source] for source in data.inputs.values())
            case "slot" if node.status is NodeStatus.FALLBACK:
                return union(taints.of(node_id, it.get("value")) for it in written["fallback"])
            case "slot" | "adapter" | "flow.call" | "flow.foreach" | "wait.signal":
                return CLEAN
            case "router.try" if isinstance(data.output, dict):
                return at(("message",)) if self._is_hidden(data.output["message"]) else CLEAN
        return CLEAN if data.output is None and node.type in _BUILT_IN else WHOLE

    def _call(self, call: Call) -> Call:
        taint = self._sent(call)
        copied = self._copies.find(call.args)
        self._copies.learn(call.args, taint)
        return call.model_copy(update={"args": mask_members(call.args, union([taint, copied]))})

    def _sent(self, call: Call) -> Taint:
        """An argument that was not written is `deps`, or was made by a plugin from the others."""
        node = self._taints.written[call.node_id]
        if node["type"] not in _BUILT_IN:
            return WHOLE
        written = (node["fallback"][call.fallback - 1] if call.fallback else node).get("args", {})
        taint = self._taints.of(call.node_id, written)
        added = [name for name, it in call.args.items() if it and name not in (*written, "method")]
        deps = self._taints.deps(call.node_id)
        return union([taint, keyed((name, WHOLE if taint else deps) for name in added)])

    def _evidence(self, node_id: str, evidence: Evidence) -> Evidence:
        written = self._taints.written[node_id]
        if not has_form_of(evidence, written):
            return {"withheld": "masked"}
        return map_parts(evidence, written, functools.partial(self._evidence_part, node_id))

    def _evidence_part(self, node_id: str, part: Evidence, written: Written) -> Evidence:
        shown = dict(part)
        if "found" in part:
            shown["found"] = mask(part["found"], self._taints.found(node_id, part))
        if "value" in part:
            shown["value"] = mask(part["value"], self._taints.of(node_id, written.get("value")))
        return part if shown == part else shown | {"withheld": "masked"}

    def _message(self, node: NodeTrace) -> str | None:
        if node.message is None or not (self._is_hidden(node.message) or self._may_quote(node)):
            return node.message
        self._hidden_messages.add(node.message)
        return MASKED

    def _may_quote(self, node: NodeTrace) -> bool:
        written = self._taints.written[node.node_id]
        if node.type not in _BUILT_IN:
            return True
        if node.reason == "template_error":
            return bool(self._taints.of(node.node_id, written))
        is_own = node.reason in (None, "guard_failed") or node.type == "wait.signal"
        if is_own and "message" in written:
            return bool(self._taints.of(node.node_id, written["message"]))
        # HTTP's messages are ours. A database's or another team's may repeat what was sent.
        calls = self._whole.data.get(node.node_id, NodeData()).calls
        adapters = self._whole.plan.adapters
        return any(adapters[it.adapter].kind != "http" and self._sent(it) for it in calls)

    def _is_hidden(self, message: str) -> bool:
        return message in self._hidden_messages or bool(self._copies.find(message))

    def _answer(self, answer: Answer) -> Answer:
        taints = self._taints
        givers = [name for name in self._data if taints.written[name]["type"] == "response"]
        body = union(taints.outputs[name] for name in givers) if givers else WHOLE
        headers = union(taints.of(name, taints.written[name].get("headers")) for name in givers)
        shown = mask_members(answer.headers, headers if givers else WHOLE)
        return answer.model_copy(update={"body": mask(answer.body, body), "headers": shown})
