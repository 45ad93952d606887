"""Settings that may hold `${NAME}`, which is read from the worker's environment."""

import os
import re

from pydantic import ConfigDict, RootModel, field_validator

from dagdefs.calls import CallError, Delivery

_VARIABLE = re.compile(r"\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)\}")


class Secret(RootModel[str]):
    """Text in which `${NAME}` stands for an environment variable, and `$${` for `${`."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, hide_input_in_errors=True)

    @field_validator("root")
    @classmethod
    def _has_whole_variables(cls, text: str) -> str:
        if "${" in _VARIABLE.sub("", text):
            raise ValueError("has a broken variable: write ${NAME}, or $${ for a plain ${")
        return text

    @property
    def has_variables(self) -> bool:
        return any(_VARIABLE.findall(self.root))

    def reveal(self) -> str:
        """The text with today's values. Keep it out of messages, logs and results."""
        return _VARIABLE.sub(_look_up, self.root)

    def __repr__(self) -> str:
        return "Secret(...)"

    def __str__(self) -> str:
        return repr(self)


def misconfigured(message: str) -> CallError:
    return CallError("adapter_misconfigured", message, Delivery.REFUSED)


def _look_up(match: re.Match[str]) -> str:
    name = match[1]
    if name is None:
        return "${"
    if name not in os.environ:
        raise misconfigured(f"The environment variable {name} is not set on the worker.")
    return os.environ[name]
