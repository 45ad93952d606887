"""A flow's `input_schema`, which is checked before any run starts."""

from itertools import islice
from typing import NoReturn

import jsonschema_rs

from dagdefs.errors import FlowError, shorten
from dagdefs.values import Json

_MISMATCHES_TOLD = 10


def _refuse_to_fetch(uri: str) -> NoReturn:
    raise ValueError("a schema cannot refer to another document")


class InputSchema:
    def __init__(self, schema: dict[str, Json]) -> None:
        """Raises ValueError for a schema that is not valid."""
        try:
            self._validator = jsonschema_rs.validator_for(
                schema, retriever=_refuse_to_fetch, validate_formats=True, mask="the value"
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            raise ValueError(shorten(str(error).partition("\n")[0], 300)) from None

    def check(self, body: Json) -> None:
        if self._validator.is_valid(body):
            return
        mismatches = [
            f"at `{'.'.join(map(str, ['body', *error.instance_path]))}`, {error.message}"
            for error in islice(self._validator.iter_errors(body), _MISMATCHES_TOLD)
        ]
        raise FlowError("invalid_input", f"The request does not fit: {'; '.join(mismatches)}.")
