"""One JMESPath expression: checked at publish, then evaluated within a budget."""

import warnings
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError, JMESPathTypeError
from jmespath.visitor import Options, TreeInterpreter
from pydantic_core import PydanticCustomError

from dagdefs import limits
from dagdefs.errors import FlowError, shorten
from dagdefs.fieldpath import MISSING, FieldPath, follow
from dagdefs.functions import Functions, shallow_cost
from dagdefs.scope import Reference, Scope
from dagdefs.validation import did_you_mean
from dagdefs.values import Json, dump_json, weigh

Ast = Any  # jmespath's tree of dicts, each with a `type`, a `value` and `children`.

LOCALS = {
    "item": "the `call` or `input` of a for-each",
    "index": "the `call` or `input` of a for-each",
    "result": "a `compensate`",
}
"""Names that exist in only one place, with that place."""

# In these, only the first child starts from the outer value. The others see what it gave.
_CHAINS = {
    "subexpression",
    "index_expression",
    "pipe",
    "projection",
    "value_projection",
    "filter_projection",
}


class Expression:
    def __init__(self, source: str) -> None:
        self.source = source
        self._ast = _parse(source)
        path, is_whole = _leading_path(self._ast) or ((), False)
        self.path = path if is_whole else None
        """Set where the expression is nothing but a path."""
        self.reads = tuple(_root_paths(self._ast))
        self.references = tuple(filter(None, map(self._reference, self.reads)))

    def evaluate(self, scope: Scope) -> Json:
        if self.path is not None:
            found = follow(scope.roots(), self.path)
            if found is MISSING:
                raise FlowError("context_miss", f"`{self.source}` leads nowhere.")
            return found
        try:
            return _Interpreter(scope).visit(self._ast, scope.roots())
        except JMESPathTypeError as error:  # Its own message would quote the value.
            wanted = " or ".join(error.expected_types)
            cause = f"{error.function_name}() takes {wanted}, not {error.actual_type}"
        except (JMESPathError, ArithmeticError, TypeError, ValueError) as error:
            cause = str(error)
        raise FlowError("template_error", f"In `{shorten(self.source, 200)}`: {cause}.")

    def needs(self) -> Iterator[FieldPath]:
        """The paths that it fails without. The rest of `reads` count as null when missing."""
        return _needed_paths(self._ast, self.path is not None)

    def _reference(self, path: FieldPath) -> Reference | None:
        match path:
            case ("nodes", str(name), *_):
                return Reference("node", name)
            case ("request", "headers", str(name), *_):
                return Reference("header", name.lower())
            case ("input" | "deps", *_) | ("request", "body" | "query", *_):
                return None
            case (str(name), *_) if name in LOCALS:
                return Reference("local", name)
            case ("nodes", *_):
                advice = "name one node, as in `nodes.crm`"
            case ("request", *_):
                advice = 'use `request.body`, `request.query` or `request.headers."<name>"`'
            case _:
                advice = (
                    "start from `request`, `nodes`, `input` or `deps`, and put text in 'quotes'"
                )
        message = f"reads `{'.'.join(map(str, path)) or '@'}`: {advice}"
        raise PydanticCustomError("unresolved_reference", "{message}", {"message": message})


def _parse(source: str) -> Ast:
    if len(source) > limits.EXPRESSION_CHARS:
        raise ValueError(
            f"has an expression over the limit of {limits.EXPRESSION_CHARS} characters"
        )
    try:
        with warnings.catch_warnings(action="ignore"):  # For `text` written without JSON's quotes.
            ast: Ast = jmespath.compile(source).parsed
    except (JMESPathError, RecursionError, ValueError):
        advice = (
            'write a number as `1` with backticks, and a name with a dash or accent as "first-name"'
        )
        raise ValueError(f"has `{shorten(source, 200)}`, which is not JMESPath: {advice}") from None
    _check(ast, 0)
    return ast


def _check(node: Ast, depth: int) -> None:
    if depth > limits.NESTING:
        raise ValueError(f"has an expression nested over the limit of {limits.NESTING} levels")
    if node["type"] == "expref":
        raise ValueError("has an `&` that is not for map(), sort_by(), min_by() or max_by()")
    _check_constant(node.get("value"))
    children = node["children"] if node["type"] != "slice" else ()
    for child in _arguments(node) if node["type"] == "function_expression" else children:
        _check(child, depth + 1)


def _check_constant(value: Json) -> None:
    """jmespath reads NaN, `1e999` and half of a surrogate pair, which history could not hold."""
    try:
        weigh(value)
        dump_json(value)
    except (TypeError, ValueError, FlowError):
        raise ValueError("has a constant that JSON cannot hold, or is nested too deep") from None


def _arguments(call: Ast) -> Iterator[Ast]:
    """The expressions that a sound call is given, each without an `&` that belongs there."""
    name, given = call["value"], len(call["children"])
    table: dict[str, Any] = Functions.FUNCTION_TABLE
    if name not in table:
        raise ValueError(f"calls {name}(), which does not exist.{did_you_mean(name, table)}")
    signature = table[name]["signature"]
    if given < len(signature) or (given > len(signature) and not signature[-1].get("variadic")):
        raise ValueError(f"calls {name}() with {given} arguments, but it takes {len(signature)}")
    for parameter, child in zip_longest(signature, call["children"]):
        is_wanted = parameter and child["type"] == "expref" and "expref" in parameter["types"]
        yield child["children"][0] if is_wanted else child


def _leading_path(node: Ast) -> tuple[FieldPath, bool] | None:
    """The plain path that `node` starts with, and whether that is all of it."""
    if node["type"] in ("field", "index"):
        return (node["value"],), True
    if node["type"] not in _CHAINS:
        return None
    is_path = node["type"] in ("subexpression", "index_expression")
    path: FieldPath = ()
    for child in node["children"]:
        keys, is_whole = _leading_path(child) or ((), False)
        path += keys
        if not (is_whole and is_path):
            return (path, False) if path else None
    return path, True


def _root_paths(node: Ast) -> Iterator[FieldPath]:
    if leading := _leading_path(node):
        yield leading[0]
    elif node["type"] in ("current", "identity"):
        yield ()
    elif node["type"] != "expref":
        for child in node["children"][:1] if node["type"] in _CHAINS else node["children"]:
            yield from _root_paths(child)


def _needed_paths(node: Ast, is_needed: bool) -> Iterator[FieldPath]:
    if leading := _leading_path(node):
        steps = {node["type"], *(child["type"] for child in node["children"])}
        if is_needed and steps.isdisjoint({"pipe", "function_expression"}):  # Or null may not last.
            yield leading[0]
    elif node["type"] == "function_expression":
        table: dict[str, Any] = Functions.FUNCTION_TABLE
        for parameter, child in zip_longest(table[node["value"]]["signature"], node["children"]):
            yield from _needed_paths(child, bool(parameter and parameter["types"]))
    elif node["type"] not in ("expref", "slice"):
        may_stop = node["type"] in (*_CHAINS, "and_expression", "or_expression")
        for child in node["children"][:1] if may_stop else node["children"]:
            yield from _needed_paths(child, False)


class _Interpreter(TreeInterpreter):
    def __init__(self, scope: Scope) -> None:
        super().__init__(Options(custom_functions=Functions(scope)))
        self._scope = scope

    def visit(self, node: Any, *args: Any, **kwargs: Any) -> Json:
        self._scope.spend(1)
        return super().visit(node, *args)

    def visit_slice(self, node: Any, value: Json) -> Json:
        self._scope.spend(shallow_cost(value))
        return super().visit_slice(node, value)

    def visit_flatten(self, node: Any, value: Json) -> Json:
        members = self.visit(node["children"][0], value)
        if not isinstance(members, list):
            return None
        lists = [member if isinstance(member, list) else [member] for member in members]
        self._scope.spend(len(lists) + sum(map(len, lists)))
        return [item for items in lists for item in items]

    def visit_comparator(self, node: Any, value: Json) -> Json:
        left, right = (self.visit(child, value) for child in node["children"])
        if type(left) is type(right) and isinstance(left, str | list | dict):
            self._scope.spend_on(left)
        literals = [{"type": "literal", "value": side} for side in (left, right)]
        try:
            return super().visit_comparator(node | {"children": literals}, value)
        except TypeError:  # Text against a number, for which the specification gives null.
            return None
