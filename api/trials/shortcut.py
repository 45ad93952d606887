"""Spares a run its simulation where a draft has changed nothing but predicates.

If each of those nodes goes the same way on the data that it had, all else follows as it did.
"""

from dagdefs.execution import Execution
from dagdefs.graph import Vertex
from dagdefs.nodes.contract import OUT, Result
from dagdefs.record import RunRecord
from dagdefs.scope import Scope
from dagdefs.trace import FINISHED


def first_to_turn(record: RunRecord, changed: list[Vertex]) -> str | None:
    """The id of one that goes another way on the data that it had, or that failed."""
    if not (ran := [vertex for vertex in changed if vertex.id in record.data]):
        return None
    values = record.values()
    gave = (it.node_id for it in record.trace.nodes if it.status in FINISHED)
    outputs = {node_id: values[node_id][1] for node_id in gave}
    for vertex in ran:
        node_id, data = vertex.id, record.data[vertex.id]
        scope = Scope(
            record.trace.request_id,
            record.request,
            inputs={key: outputs[source] for key, source in data.inputs.items()},
            nodes={name: outputs[name] for name in vertex.reads_nodes if name in outputs},
            slots={name: outputs[it] for name, it in vertex.reads_slots if it in outputs},
        )
        result = Execution(vertex, scope, data.inputs).advance()
        port = None if data.dropped else record.trace.branch_taken.get(node_id, OUT)
        if node_id not in outputs or not isinstance(result, Result) or result.port != port:
            return node_id
    return None
