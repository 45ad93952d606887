import re

from pydantic import Field, field_validator

from dagdefs.kinds.args import Args
from dagdefs.templates import Template

# Not just any "{{", since '{{1,2},{3,4}}' is an array in PostgreSQL.
_TEMPLATE = re.compile(r"\{\{(?=[^{}]*\}\})(\s+\w|[^{}]*\b(request|nodes|input|deps)\b)")


class SqlArgs(Args):
    """One SQL statement. Gives a list of row objects."""

    kind = "sql"

    query: str = Field(min_length=1)
    """With `%(name)s` or `%s` where a parameter goes."""
    params: Template | None = Field(None, json_schema_extra={"type": ["object", "array", "null"]})
    """Bound by the database, never written into the query."""

    @field_validator("params")
    @classmethod
    def _are_named_or_listed(cls, params: Template | None) -> Template | None:
        if params and not isinstance(params.source, dict | list):
            raise ValueError("should be a mapping for %(name)s, or a list for %s")
        return params

    @field_validator("query")
    @classmethod
    def _has_no_template(cls, query: str) -> str:
        if _TEMPLATE.search(query):
            raise ValueError("cannot hold a template: write %(name)s, and give it in `params`")
        return query
