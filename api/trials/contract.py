"""Holds a trial to what a flow's schemas say to its callers."""

from dagdefs.errors import FlowError
from dagdefs.trace import Ending, Request, RunStatus
from dagdefs.value_schema import ValueSchema

_WITHOUT_BODY = (204, 205)


def refusal(input_schema: ValueSchema | None, request: Request) -> str | None:
    """What the API would say instead of starting a run."""
    try:
        if input_schema:
            input_schema.check(request.body)
    except FlowError as error:
        return error.message
    return None


def breach(output_schema: ValueSchema | None, ending: Ending) -> str | None:
    """Where the answer does not fit. A partial one is promised no shape."""
    answer = ending.answer
    if not (output_schema and answer and ending.status is RunStatus.OK):
        return None
    is_promised = answer.status < 300 and answer.status not in _WITHOUT_BODY
    return output_schema.mismatch(answer.body) if is_promised else None
