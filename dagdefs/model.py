"""The base of every pydantic model here, and field types that they share."""

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

T = TypeVar("T")


def _note_bindings(schema: dict[str, Any], model: type[BaseModel]) -> None:
    """Tells an editor which local names the templates under a field can read."""
    for field, names in getattr(model, "bindings", {}).items():
        schema["properties"][field]["x-locals"] = list(names)


class Model(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        json_schema_extra=_note_bindings,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
    )


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a whole number, not a boolean")
    return value


NOT_BOOLEAN = BeforeValidator(_refuse_boolean)

Omittable = Annotated[T | None, Field(exclude_if=lambda value: value is None)]
"""A field that is left out of the JSON when it is None."""
