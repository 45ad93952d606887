"""Write the command reference from the commands' own help. `make docs` runs this."""

from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

import typer
from typer.core import TyperArgument, TyperGroup

from tracewalk.cli import app

INTRODUCTION = """\
# Commands

<!-- Written by `make docs`. To change it, edit the help in tracewalk/cli. -->

Every command and flag, as `tracewalk COMMAND --help` gives them. A flag with `...` may be repeated.
[The `tracewalk` command](cli.md) says how they behave."""
SHARED = {"--url"}


def page() -> Iterator[str]:
    yield INTRODUCTION
    yield "\nThose that call the API also take `--url`: see [Clients](cli.md#clients)."
    for name, command in leaves(typer.main.get_command(app)):
        usage = [spelled(it) for it in command.params if isinstance(it, TyperArgument)]
        yield f"\n## `{name}`\n"
        yield f"`{' '.join(['tracewalk', name, *usage])}`. {' '.join(command.help.split())}"
        rows = [row(it) for it in command.params if meaning(it) and it.opts[0] not in SHARED]
        if rows:
            yield from ["\n| | Default | |", "|---|---|---|", *rows]


def leaves(group: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if isinstance(command, TyperGroup):
            yield from leaves(command, f"{prefix}{name} ")
        else:
            yield prefix + name, command


def row(parameter: Any) -> str:
    return f"| `{spelled(parameter)}` | {default_of(parameter)} | {meaning(parameter)} |"


def spelled(parameter: Any) -> str:
    more = "..." if parameter.multiple or parameter.nargs < 0 else ""
    if isinstance(parameter, TyperArgument):
        name = parameter.name.upper() + more
        return name if parameter.required else f"[{name}]"
    names = ", ".join(parameter.opts + parameter.secondary_opts)
    return " ".join(filter(None, [names, parameter.metavar, more]))


def default_of(parameter: Any) -> str:
    if parameter.required:
        return "required"
    default = parameter.default
    if isinstance(parameter.show_default, str):
        default = parameter.show_default
    elif parameter.secondary_opts:
        default = (parameter.opts if default else parameter.secondary_opts)[0]
    return "" if default is None or default is False or default == "" else f"`{default}`"


def meaning(parameter: Any) -> str:
    """An option with nothing to say would be missing from the page, so that is an error."""
    kind = parameter.type_descriptor.annotation
    choices = ", ".join(f"`{it}`" for it in get_args(kind)) if get_origin(kind) is Literal else ""
    text = " ".join(filter(None, [parameter.help, choices and f"One of {choices}."]))
    assert text or isinstance(parameter, TyperArgument), f"{parameter.opts[0]} needs help."
    return text


if __name__ == "__main__":
    print("\n".join(page()))
