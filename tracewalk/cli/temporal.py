"""Commands that prepare Temporal."""

import typer

app = typer.Typer(name="temporal", help="Prepare a Temporal server.", no_args_is_help=True)


@app.command()
def register() -> None:
    """Add the search attributes to TRACEWALK_TEMPORAL_NAMESPACE. It is harmless to repeat."""
    import asyncio

    from tracewalk.connecting import connect
    from tracewalk.namespace import register_attributes
    from tracewalk.settings import read_settings

    settings = read_settings()

    async def add() -> list[str]:
        return await register_attributes(await connect(settings))

    added = asyncio.run(add())
    print(f"Added {', '.join(added)}." if added else "Every search attribute is there already.")


@app.command()
def new_key() -> None:
    """Print a new entry for TRACEWALK_ENCRYPTION_KEYS."""
    from workflows.keys import new_entry

    print(new_entry())
