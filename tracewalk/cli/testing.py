"""Commands for test files."""

from pathlib import Path
from typing import Annotated

import typer

from tracewalk.cli.client import Client
from tracewalk.cli.options import DEFAULT_URL, AdaptersFile, RequestId, Url
from tracewalk.cli.output import printable_lines
from tracewalk.errors import CommandError
from tracewalk.files import read_file, test_files, write_file

app = typer.Typer()


@app.command("test")
def run_tests(
    files: Annotated[list[Path], typer.Argument(help="Test files, or folders of *.test.yaml.")],
    adapters: AdaptersFile = None,
    only: Annotated[str, typer.Option("--only", "-k", help="Cases with this in their name.")] = "",
    min_coverage: Annotated[
        int, typer.Option(min=0, max=100, help="The percentage of branches each flow must take.")
    ] = 0,
    junit: Annotated[Path | None, typer.Option(help="Write JUnit XML to this file.")] = None,
) -> None:
    """Run flows on mocks and virtual time, with no server."""
    from tracewalk.cli.junit import as_junit
    from tracewalk.cli.trying import Session

    session = Session(adapters, only)
    for path in test_files(files):
        session.run_file(path)
    session.report(min_coverage)
    if junit:
        write_file(junit, as_junit(session.results))
    if not session.results:
        raise CommandError(f"No case has `{only}` in its name.")
    if any(result.faults for result in session.results):
        raise typer.Exit(1)


@app.command("case")
def save_case(
    request_id: RequestId,
    file: Annotated[Path | None, typer.Argument(help="A test file to make or add to.")] = None,
    url: Url = DEFAULT_URL,
) -> None:
    """Save a past run as a test case, with what its backends answered as the mocks."""
    from tracewalk.cli.appending import with_case_added

    saved = Client(url).send("GET", "runs", request_id, "case").checked().body.decode()
    if file is None:
        print(saved, end="")
        return
    write_file(
        file, with_case_added(file, read_file(file), saved) if file.exists() else saved.encode()
    )
    notes = [line[2:] for line in saved.splitlines() if line.startswith("# ")]
    print(printable_lines("\n".join([f"Saved in {file}.", *notes])))
