"""Commands for the audit log."""

import json
import re
import sys
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tracewalk.cli.client import Client
from tracewalk.cli.kinship import ties_of
from tracewalk.cli.options import DEFAULT_URL, DataDir, RequestId, Url, read_time
from tracewalk.cli.output import duration, printable
from tracewalk.errors import CommandError
from tracewalk.files import read_file

if TYPE_CHECKING:
    from api.audit.lines import Checkpoint, Record
    from api.audit.verify import Verified
    from dagdefs.review import Finding

app = typer.Typer(
    name="audit", help="Export, verify and erase the record of runs.", no_args_is_help=True
)


@app.command()
def export(
    run: Annotated[str | None, typer.Option(help="One request id, with its proof.")] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="A file to write.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Write the log, sealed up to now, as JSON Lines."""
    from tracewalk.files import replacing

    with replacing(output) as file:
        file.writelines(Client(url).download("audit", "export", request_id=run))


@app.command()
def key(url: Url = DEFAULT_URL) -> None:
    """Print the public keys that sign the log, as PEM."""
    pem = Client(url).send("GET", "audit", "key").checked().body.decode(errors="replace")
    print("\n".join(map(printable, pem.splitlines())))


@app.command()
def checkpoint(url: Url = DEFAULT_URL) -> None:
    """Print a signed checkpoint of the log as it is now, to keep somewhere else."""
    print(json.dumps(Client(url).get("audit", "checkpoint")))


@app.command()
def verify(
    file: Annotated[Path, typer.Argument(help="An export.")],
    key: Annotated[Path, typer.Option(help="The public key, as PEM.")],
    checkpoint: Annotated[
        list[Path] | None, typer.Option(help="Earlier checkpoints that the log must extend.")
    ] = None,
    excuse_until: Annotated[
        str | None, typer.Option(help="Accept late seals made up to this time, as after an outage.")
    ] = None,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Only give the verdict.")] = False,
) -> None:
    """Check an export with no server, and say why each branch was taken."""
    from api.audit import verify as verifier
    from api.audit.contents import Unverified

    excused = read_time(excuse_until, "--excuse-until") if excuse_until else None
    trusted = _trusted(key)
    tell = None if quiet else _print_findings
    earlier = [it for path in checkpoint or () for it in _checkpoints(path)]
    try:
        text = file.open("rb")
    except OSError as error:
        raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
    try:
        with text:
            verified = verifier.verify(text, trusted, earlier, tell, excused)
    except Unverified as error:
        raise CommandError(f"NOT VERIFIED. {printable(str(error))}") from None
    _print_verdict(verified, len(earlier))


@app.command()
def erase(
    request_id: RequestId,
    reason: Annotated[str | None, typer.Option(help="Is kept for ever, so name nobody.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Delete an ended run's data for good. Its path and its proofs stay."""
    erased = Client(url).post("runs", request_id, "erase", reason=reason)
    done = "had been erased already" if erased["was_erased_before"] else "is erased"
    print(f"{printable(request_id)} {done}. Temporal keeps its history until its retention ends.")


@app.command()
def rotate_key(data_dir: DataDir = None) -> None:
    """Replace the signing key in TRACEWALK_AUDIT_KEY, or else in the data folder."""
    from api.audit.keys import BadKey, KeyFile
    from tracewalk.settings import read_settings

    settings = read_settings(data_dir=data_dir)
    file = KeyFile(settings.audit_key_file)
    try:
        if settings.audit_key and not file.path.exists():
            file.create()
        else:
            file.rotate()
        print(printable(f"{file.path} now signs with the key {file.read().current}."))
    except BadKey as error:
        raise CommandError(str(error)) from None


def _trusted(path: Path) -> list[str]:
    from api.audit.keys import BadKey, public_keys_in

    try:
        if keys := public_keys_in(read_file(path)):
            return keys
    except BadKey as error:
        raise CommandError(f"{path}: {error}") from None
    raise CommandError(f"{path} holds no Ed25519 public key. `tracewalk audit key` prints one.")


def _checkpoints(path: Path) -> "list[Checkpoint]":
    """One, laid out in any way, or one on each line."""
    from api.audit.lines import Checkpoint

    text = read_file(path, most=None).decode("utf-8-sig", errors="replace")
    try:
        return [*map(Checkpoint.model_validate_json, re.split(r"(?<=})\s*(?={)", text))]
    except ValueError:
        raise CommandError(f"{path} is not what `tracewalk audit checkpoint` prints.") from None


def _print_findings(record: "Record", findings: "list[Finding]") -> None:
    lines = [f"Record {record.position}, {record.event['at']}: {_described(record.event)}"]
    trace = record.event.get("composite_trace", {})
    lines += [f"  {tie}" for tie in ties_of(trace)]
    settled = (node["node_id"] for node in trace.get("nodes", ()) if node.get("settled"))
    lines += [f"  {name}: Its result is an operator's, not its backend's." for name in settled]
    for it in findings:
        caveat = f" (Its evidence is {it.withheld}, so it was not evaluated again.)"
        lines.append(f"  {it.node_id}: {it.why}{caveat if it.withheld else ''}")
    sys.stdout.write("\n".join(map(printable, lines)) + "\n")


def _described(event: dict[str, Any]) -> str:
    facts = (
        " ".join(str(event[name]) for name in ("kind", "request_id") if name in event),
        "flow" in event and f"{event['flow']} v{event.get('version')}",
        event.get("status"),
        "actor" in event and f"by {event['actor']}",
        "detail" in event and json.dumps(event["detail"], ensure_ascii=False),
    )
    return ", ".join(map(str, filter(None, facts)))


def _print_verdict(verified: "Verified", earlier: int) -> None:
    last, counts = verified.checkpoint, verified.decisions
    print(
        printable(
            f"Verified {verified.records} of the log's {last.size} records, signed at {last.at}."
        )
    )
    if verified.longest_wait:
        length = duration(verified.longest_wait.length // timedelta(milliseconds=1))
        print(f"Each was sealed within {length} of happening.")
    withheld = "".join(f", {counts[why]} {why}" for why in ("masked", "erased") if counts[why])
    print(f"Decisions: {counts[None]} evaluated again{withheld}.")
    if earlier:
        print(f"The log extends every earlier checkpoint that was given ({earlier}).")
