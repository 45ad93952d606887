"""Write the settings reference from the fields of `Settings`. `make docs` runs this."""

from collections.abc import Iterator

from tracewalk.settings import Settings

INTRODUCTION = """\
# Settings

<!-- Written by `make docs`. To change it, edit tracewalk/settings.py. -->

The servers read these from the environment. A [flag](commands.md) wins over its variable, and an
empty variable counts as unset. [Access](access.md#oidc), [Encryption](encryption.md) and
[Monitoring](monitoring.md) explain theirs, and the last has the `OTEL_*` variables for spans.
[Client commands](cli.md#clients) read `TRACEWALK_URL` and `TRACEWALK_TOKEN`.

| Variable | Default | Meaning |
|---|---|---|"""


def page() -> Iterator[str]:
    yield INTRODUCTION
    for name, field in Settings.model_fields.items():
        assert field.description, f"Settings.{name} needs a docstring."
        default = "" if field.default is None else f"`{field.default}`"
        yield f"| `TRACEWALK_{name.upper()}` | {default} | {' '.join(field.description.split())} |"


if __name__ == "__main__":
    print("\n".join(page()))
