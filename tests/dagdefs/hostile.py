"""Inputs that would unfold to gigabytes. As a program, it prints how each is refused."""

import json
import resource
import sys

from dagdefs.errors import FlowError, InvalidDefinition
from dagdefs.value_schema import ValueSchema
from tests.dagdefs.driving import compiled, through
from tests.flows import node, transform

MEMORY_CAP = 768 * 2**20
DOUBLED = "input" + " | [@, @]" * 60
TEN_MEGABYTES = "x" * 10**7


def aliases():
    levels = [f"l{n}: &l{n} [{f'*l{n - 1},' * 9}]" for n in range(1, 30)]
    compiled("\n".join(["l0: &l0 [x]", *levels]))


def merge_keys():
    compiled(f"none: &none [{'{},' * 50_000}]\nall: [{'{<<: *none},' * 50_000}]")


def fail_in(fields, body):
    error = through(fields, body).error
    raise FlowError(error.code, error.message)


def evaluate(expression, body=1):
    fail_in(transform(f"{{{{ {expression} }}}}"), body)


ATTEMPTS = {
    "aliases": aliases,
    "merge keys": merge_keys,
    "brackets": lambda: compiled("[" * 10**6),
    "doubled value": lambda: evaluate(DOUBLED),
    "doubled comparison": lambda: evaluate(f"({DOUBLED}) == ({DOUBLED})"),
    "doubled list": lambda: evaluate("input" + " | [@, @][]" * 60),
    "doubled text": lambda: evaluate("'x'" + " | join('', [@, @])" * 60),
    "squared text": lambda: evaluate("replace(input, 'x', input)", TEN_MEGABYTES),
    "squared number": lambda: evaluate("`9`" + " | multiply(@, @)" * 60),
    "repeated path": lambda: fail_in({"args": {"path": "/{{ input }}" * 500}}, TEN_MEGABYTES),
    "long list": lambda: fail_in(
        node("util.guard", operator="in", value="{{ input }}"), [0] * 2**21
    ),
    "mismatches": lambda: ValueSchema({"items": {"type": "string"}}).check([0] * 2**21),
}

if __name__ == "__main__":
    # macOS refuses this limit, and there only the test's timeout applies.
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    for name, attempt in ATTEMPTS.items():
        try:
            attempt()
        except (FlowError, InvalidDefinition) as refusal:
            print(json.dumps([name, str(refusal)]), flush=True)
