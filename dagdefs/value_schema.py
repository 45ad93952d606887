"""The JSON Schemas in a flow: for its request, its answer and the payloads of its signals."""

import functools
from collections.abc import Iterator
from itertools import islice
from typing import NoReturn

import jsonschema_rs

from dagdefs import limits
from dagdefs.errors import FlowError, shorten
from dagdefs.values import Json, dump_json, parse_json, weigh

_MISMATCHES_TOLD = 10
_SEARCHED_BYTES = 16 * limits.KIB


def _refuse_to_fetch(uri: str) -> NoReturn:
    raise ValueError("a schema cannot refer to another document")


class ValueSchema:
    def __init__(self, schema: dict[str, Json]) -> None:
        """Raises ValueError for a schema that is not valid."""
        written = dump_json(schema)
        self._has_choices = b'"anyOf"' in written or b'"oneOf"' in written
        plain = parse_json(written)  # The validator takes no subclass of float.
        try:
            self._validator = jsonschema_rs.validator_for(
                plain, retriever=_refuse_to_fetch, validate_formats=True, mask="the value"
            )
        except (ValueError, jsonschema_rs.ReferencingError) as error:
            fault = shorten(str(error).partition("\n")[0], 300)
            place = ".".join(map(str, getattr(error, "instance_path", ())))
            raise ValueError(f"at `{place}`, {fault}" if place else fault) from None

    def check(self, body: Json) -> None:
        if mismatch := self.mismatch(body):
            raise FlowError("invalid_input", f"The request does not fit: {mismatch}.")

    def mismatch(self, body: Json) -> str | None:
        if self._validator.is_valid(body):
            return None
        told = "; ".join(
            f"at `{'.'.join(map(str, ['body', *error.instance_path]))}`, {error.message}"
            for error in self._mismatches(body)
        )
        return told or "it is too large to say where it breaks the schema"

    def _mismatches(self, body: Json) -> Iterator[jsonschema_rs.ValidationError]:
        """To list any, or to explain a choice, the validator builds all, at a kilobyte each."""
        if weigh(body) <= _SEARCHED_BYTES:
            yield from islice(self._validator.iter_errors(body), _MISMATCHES_TOLD)
        elif not self._has_choices:
            try:
                self._validator.validate(body)
            except jsonschema_rs.ValidationError as first:
                yield first


def schema_of(written: dict[str, Json] | None) -> ValueSchema | None:
    """Those that were last used are kept."""
    return None if written is None else _parsed(dump_json(written))


@functools.lru_cache(maxsize=64)
def _parsed(written: bytes) -> ValueSchema:
    return ValueSchema(parse_json(written))
