"""The built-in adapter kinds. Importing them loads no client library, so `validate` stays quick."""

from activities.activity import ActivityAdapter
from activities.adapter import Adapter
from activities.http.adapter import HttpAdapter
from activities.sql.adapter import SqlAdapter

BUILT_IN_KINDS: dict[str, type[Adapter]] = {
    adapter.Args.kind: adapter for adapter in (HttpAdapter, SqlAdapter, ActivityAdapter)
}
