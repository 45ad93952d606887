"""The functions that expressions can call: JMESPath's, with exact arithmetic and a few more."""

import decimal
import functools
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from jmespath import functions

from dagdefs import limits
from dagdefs.errors import FlowError
from dagdefs.scope import BYTES_PER_STEP, Scope
from dagdefs.values import Json, as_decimal

Number = int | float

# Wide enough that adding or multiplying numbers within the limit never rounds.
_EXACT = decimal.Context(prec=2 * limits.NUMBER_DIGITS + 1000, rounding=decimal.ROUND_HALF_UP)
_CONSTANT_TIME = {"length", "not_null", "to_array", "type"}
_DEEP = {"avg", "contains", "join", "max", "min", "sort", "sum"}


def _takes(*types: str, optional_tail: bool = False) -> Callable[[Any], Any]:
    parameters: list[Any] = [{"types": [name] if name else []} for name in types]
    parameters[-1]["variadic"] = optional_tail
    return functions.signature(*parameters)


def _exact(number: Number) -> Decimal:
    return Decimal(number if isinstance(number, int) else repr(number))


def _number(value: Decimal) -> Number:
    if value.adjusted() >= limits.NUMBER_DIGITS:
        raise ArithmeticError(f"a number is over the limit of {limits.NUMBER_DIGITS} digits")
    if value == value.to_integral_value():
        return int(value)
    if math.isinf(double := float(value)):
        raise ArithmeticError("a number with a fraction is too large for a double")
    return double


class Functions(functions.Functions):
    def __init__(self, scope: Scope) -> None:
        self._scope = scope

    def call_function(self, function_name: str, resolved_args: Any) -> Json:
        for argument in resolved_args:
            if function_name in _DEEP:
                self._scope.spend_on(argument)
            if function_name not in _CONSTANT_TIME:
                self._scope.spend(shallow_cost(argument))
        return super().call_function(function_name, resolved_args)

    @_takes("object", optional_tail=True)
    def _func_merge(self, *objects: Json) -> dict[str, Json]:
        if not all(isinstance(it, dict) for it in objects):  # jmespath checks only the first.
            raise TypeError("merge() takes only objects")
        return {key: member for it in objects for key, member in it.items()}

    @_takes("number", "number")
    def _func_add(self, left: Number, right: Number) -> Number:
        return _number(_EXACT.add(_exact(left), _exact(right)))

    @_takes("number", "number")
    def _func_subtract(self, left: Number, right: Number) -> Number:
        return _number(_EXACT.subtract(_exact(left), _exact(right)))

    @_takes("number", "number")
    def _func_multiply(self, left: Number, right: Number) -> Number:
        return _number(_EXACT.multiply(_exact(left), _exact(right)))

    @_takes("number", "number")
    def _func_divide(self, left: Number, right: Number) -> Number:
        if right == 0:
            raise FlowError("template_error", "divide() was asked to divide by zero.")
        dividend = _exact(left)
        enough = decimal.Context(prec=max(dividend.adjusted(), 0) + 400)
        return _number(enough.divide(dividend, _exact(right)))

    @_takes("number", optional_tail=True)
    def _func_round(self, number: Number, *digits: Json) -> Number:
        """Halves go away from zero, as they do with money."""
        places = digits[0] if digits else 0
        if len(digits) > 1 or type(places) is not int or abs(places) > 100:
            raise FlowError("template_error", "round() takes a number and a count of digits.")
        return _number(_EXACT.quantize(_exact(number), Decimal(1).scaleb(-places)))

    @_takes("array-number")
    def _func_sum(self, numbers: list[Number]) -> Number:
        return _number(functools.reduce(_EXACT.add, map(_exact, numbers), Decimal(0)))

    @_takes("array-number")
    def _func_avg(self, numbers: list[Number]) -> Json:
        return self._func_divide(self._func_sum(numbers), len(numbers)) if numbers else None

    @_takes("")
    def _func_to_number(self, value: Json) -> Number | None:
        number = as_decimal(value)
        return None if number is None else _number(number)

    @_takes("")
    def _func_to_string(self, value: Json) -> str:
        return self._scope.text_of(value)

    @_takes("string")
    def _func_lower(self, text: str) -> str:
        return text.lower()

    @_takes("string")
    def _func_upper(self, text: str) -> str:
        return text.upper()

    @_takes("string")
    def _func_trim(self, text: str) -> str:
        return text.strip()

    @_takes("string", "string")
    def _func_split(self, text: str, separator: str) -> list[str]:
        self._scope.spend(text.count(separator))
        return text.split(separator) if separator else list(text)

    @_takes("string", "string", "string")
    def _func_replace(self, text: str, old: str, new: str) -> str:
        self._scope.spend(text.count(old) * len(new) // BYTES_PER_STEP)
        return text.replace(old, new)

    @_takes("string", "array-string")
    def _func_join(self, separator: str, texts: list[str]) -> str:
        self._scope.spend(len(texts) * len(separator) // BYTES_PER_STEP)
        return separator.join(texts)


def shallow_cost(value: Json) -> int:
    if isinstance(value, str):
        return len(value) // BYTES_PER_STEP
    if isinstance(value, int):
        return (value.bit_length() // 256) ** 2  # Converting it to decimal is quadratic.
    return len(value) if isinstance(value, list | dict) else 0
