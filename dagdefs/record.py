"""Everything that one history says, in the form that the API serves and the archive keeps."""

from dataclasses import dataclass, field

from dagdefs.plan import Plan
from dagdefs.trace import Echo, Ending, NodeData, Request, Signal, Trace
from dagdefs.values import Json


@dataclass(frozen=True)
class RunRecord:
    execution_id: str
    """Temporal's run id. A reset gives one request a second execution."""
    plan: Plan
    request: Request
    trace: Trace
    ending: Ending | None
    """None while the run is open."""
    data: dict[str, NodeData]
    """For each node that started, in an order that puts a node after its inputs."""
    caller: str | None = None
    is_erased: bool = False
    trace_context: dict[str, str] = field(default_factory=dict, compare=False)
    """For OpenTelemetry. The archive does not keep it."""
    signals: tuple[Signal, ...] = ()
    earlier_sub_runs: tuple[str, ...] = ()
    """Of a resumed run: those that it was to resume. It may have stopped before it came to them."""

    def values(self) -> dict[str, tuple[Json, Json]]:
        """The input and output of each node that started. Echoes share memory."""
        values: dict[str, tuple[Json, Json]] = {}
        for node_id, data in self.data.items():
            keyed = {key: values[source][1] for key, source in data.inputs.items()}
            is_entry = node_id in self.plan.layers[0]
            given = self.request.body if is_entry else sole_or_keyed(keyed)
            echoes: dict[Echo | None, Json] = {Echo.INPUT: given, Echo.KEYED_INPUTS: keyed}
            values[node_id] = given, echoes.get(data.echo, data.output)
        return values


def sole_or_keyed(inputs: dict[str, Json]) -> Json:
    """A node's `input`: the one live input, or all of them by key."""
    return inputs if len(inputs) > 1 else next(iter(inputs.values()), None)
