"""Commands for API keys. They work on the database, so that the first key needs no other."""

import getpass
import re
import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from tracewalk.cli.options import AsJson
from tracewalk.cli.output import print_json
from tracewalk.cli.tables import print_table
from tracewalk.errors import CommandError

if TYPE_CHECKING:
    from sqlmodel import Session

    from api.access.roles import Role
    from api.access.tables import ApiKeyRow
    from api.store.database import Database

T = TypeVar("T")

app = typer.Typer(
    name="keys", help="Manage the API keys in TRACEWALK_DATABASE_URL.", no_args_is_help=True
)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="Who will use it, such as `checkout-service`.")],
    role: Annotated[
        list[str],
        typer.Option(help="runner, author, operator, approver, auditor, monitor or admin."),
    ],
    flow: Annotated[
        list[str] | None, typer.Option(help="A flow that a runner may start. `*` is any text.")
    ] = None,
    days: Annotated[int | None, typer.Option(min=1, max=36_500, help="Until it expires.")] = None,
    rotate: Annotated[
        bool, typer.Option("--rotate", help="Add a key for a caller that has one already.")
    ] = False,
) -> None:
    """Make a key and print it, this once."""
    from api.access.keys import Grant, create_key, live_keys

    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,99}", name):
        raise CommandError("A key's name is up to 100 letters, digits, `_`, `.`, `@` and `-`.")
    expires_at = datetime.now(UTC) + timedelta(days) if days else None
    grant = Grant(name, _roles(role, flow or []), flow or [], expires_at)

    def add(session: "Session") -> str:
        if not rotate and any(row.name == name for row in live_keys(session)):
            raise CommandError(
                f"`{name}` has a key already, and a second would share its runs. "
                "Choose another name, or give --rotate."
            )
        return create_key(session, grant, _actor())

    print(_transact(add))
    print("Keep it now: it cannot be shown again.", file=sys.stderr)


@app.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List every key that was ever made, without its secret."""
    from api.access.keys import all_keys

    rows = _transact(all_keys)
    if as_json:
        print_json([row.model_dump(mode="json", exclude={"digest"}) for row in rows])
    else:
        print_table(("ID", "NAME", "ROLES", "FLOWS", "CREATED", "STATE"), map(_cells, rows))


@app.command()
def revoke(
    key: Annotated[str, typer.Argument(help="A key's id, or a name for all its keys.")],
) -> None:
    """Make a key stop working, on every server."""
    from api.access.keys import TRUSTED_S, revoke_keys

    revoked = _transact(lambda session: revoke_keys(session, key, _actor()))
    if not revoked:
        raise CommandError("No live key has that id or name. See `tracewalk keys list`.")
    for row in revoked:
        print(f"The key {row.id} of {row.name} stops working within {TRUSTED_S} s.")


def _roles(names: list[str], flows: list[str]) -> "list[Role]":
    from api.access.roles import Role

    if unknown := set(names).difference(Role):
        raise CommandError(f"`{min(unknown)}` is not a role. The roles are {', '.join(Role)}.")
    if (Role.RUNNER in names) != bool(flows):
        raise CommandError("Give --role runner and --flow together. `--flow '*'` is every flow.")
    if not all(re.fullmatch(r"[\w.*-]{1,100}", flow) for flow in flows):
        raise CommandError("Give --flow once for each flow's name, in which `*` is any text.")
    return list(Role.among(names))


def _cells(row: "ApiKeyRow") -> tuple[str, ...]:
    from api.access.keys import has_expired

    state = f"expires {row.expires_at:%F}" if row.expires_at else "live"
    state = "revoked" if row.revoked_at else "expired" if has_expired(row) else state
    return row.id, row.name, ",".join(row.roles), ",".join(row.flows), f"{row.created_at:%F}", state


def _actor() -> str:
    try:
        return f"shell:{getpass.getuser()}"
    except (KeyError, OSError):  # A container may run under a user id that has no name.
        return "shell:"


def _transact(work: "Callable[[Session], T]") -> T:
    from tracewalk.database import check_schema, on_database

    async def checked(database: "Database") -> T:
        await check_schema(database)
        return await database.write(work)

    return on_database(checked)
