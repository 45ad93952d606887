"""Compares what a run's trace says with what its caller and its backend saw."""

from tests.faults.shop import METHODS, UNSAFE

EXCUSES = ("outcome_unknown", "worker_lost")  # The only ways in which a kill may fail a run.


def discrepancies(order, arrivals):
    """`arrivals` are this order's, by node."""
    yield from _with_caller(order)
    calls = {node["node_id"] for node in order.trace["nodes"]} & METHODS.keys()
    if strays := {name for name, seen in arrivals.items() if seen} - calls:
        yield f"{sorted(strays)} arrived, but the trace has no such node"
    for name in sorted(calls):
        seen = arrivals.get(name, [])
        for fault in (*_unfounded(order, name, seen), *_unrecorded(order, name, seen)):
            yield f"{name}: {fault}"


def _with_caller(order):
    trace = order.trace
    if order.request_ids != {trace["request_id"]}:
        yield "one key led to several runs"
    if any(node["status"] in ("pending", "running") for node in trace["nodes"]):
        yield "a node never settled"
    if order.reply.headers["X-Run-Status"] != trace["status"]:
        yield "the caller was told another status"
    elif trace["status"] == "ok" and order.reply.json != order.outputs["res"]:
        yield "the caller was given another answer"
    if trace["status"] != "ok" and trace.get("error", {}).get("code") not in EXCUSES:
        yield f"the run ended for no good reason: {trace.get('error')}"


def _unfounded(order, name, seen):
    """What the trace claims must have happened."""
    receipts = [arrival.receipt for arrival in seen if arrival.status == 200]
    if name in order.outputs and order.outputs[name]["receipt"] not in receipts:
        yield "its result is not one that the backend gave"
    if order.trace.attempts(name).count("http_503") > len(seen) - len(receipts):
        yield "an attempt has an error that the backend did not give"


def _unrecorded(order, name, seen):
    """What happened must be in the trace."""
    if name in UNSAFE and len(seen) > 1:
        yield "an unsafe call arrived twice"
    if name in UNSAFE and seen and order.trace.outcome(name) not in ("ok", "error/outcome_unknown"):
        yield "the backend acted, but the trace denies it"
    if len({arrival.key for arrival in seen}) > 1:
        yield "its Idempotency-Key changed"
    may_repeat_unrecorded = order.flow.endswith("express") and METHODS[name] == "GET"
    if len(seen) > len(order.trace.attempts(name)) and not may_repeat_unrecorded:
        yield "it arrived more often than the trace has attempts"
