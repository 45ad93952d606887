import re

from pydantic import Field, field_validator

from dagdefs.kinds.args import Args
from dagdefs.templates import Template

# Not just any "{{", since '{{1,2},{3,4}}' is an array in PostgreSQL.
_TEMPLATE = re.compile(r"\{\{[^}]*\b(request|nodes|input|deps)\b|\{\{\s+\w[^}]*\}\}")


class SqlArgs(Args):
    """One SQL statement. Gives a list of row objects."""

    kind = "sql"

    query: str = Field(min_length=1)
    """With `%(name)s` or `%s` where a parameter goes."""
    params: dict[str, Template] | list[Template] | None = None
    """Bound by the database, never written into the query."""

    @field_validator("query")
    @classmethod
    def _has_no_template(cls, query: str) -> str:
        if _TEMPLATE.search(query):
            raise ValueError("cannot hold a template: write %(name)s, and give it in `params`")
        return query
