"""Reads YAML or JSON into plain values, and remembers the line of each."""

import json
import math
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NoReturn

import yaml

from dagdefs import limits
from dagdefs.errors import FlowError, InvalidDefinition, Problem, shorten
from dagdefs.values import Json, dump_json, weigh

Path = tuple[str | int, ...]

_INTEGER = re.compile(r"-?(0|[1-9][0-9]*)")
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][+-]?[0-9]+)?")
_WORDS = (
    dict.fromkeys(("true", "True", "TRUE"), True)
    | dict.fromkeys(("false", "False", "FALSE"), False)
    | dict.fromkeys(("null", "Null", "NULL", "~", ""))
)


class SpelledNumber(float):
    """A number such as `1.10`, which a predicate compares with text as it was written."""

    spelling: str


@dataclass(frozen=True)
class Document:
    value: Json
    line: Callable[[Path], int | None]
    """The line of the value at a path, or else of the nearest one around it."""


def read_document(data: bytes) -> Document:
    if len(data) > limits.DEFINITION_BYTES:
        _refuse(f"The file is over the limit of {limits.in_mib(limits.DEFINITION_BYTES)}.")
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        _refuse("The file is not UTF-8: save it as UTF-8.", data.count(b"\n", 0, error.start) + 1)
    try:
        return _read_json(text)
    except (ValueError, TypeError, RecursionError, FlowError):
        # JSON is YAML too, and that reader can say where the fault is.
        return _YamlReader().read(text)


def _read_json(text: str) -> Document:
    value = json.loads(text, object_pairs_hook=_unique_keys, parse_float=_number)
    weigh(json.loads(dump_json(value)))
    if _count_values(value) > limits.DEFINITION_VALUES:
        _refuse(f"The file is over the limit of {limits.DEFINITION_VALUES} values.")

    @cache
    def as_yaml() -> Callable[[Path], int | None]:
        try:  # YAML has no surrogate pairs. Masking them moves no line.
            return _YamlReader().read(re.sub(r"\\u[dD]", r"\\u1", text)).line
        except InvalidDefinition:
            return lambda path: None

    return Document(value, lambda path: as_yaml()(path))


def _count_values(value: Json) -> int:
    if not isinstance(value, dict | list):
        return 1
    return 1 + sum(map(_count_values, value.values() if isinstance(value, dict) else value))


def _unique_keys(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        raise ValueError("duplicate key")
    return mapping


def _number(spelling: str) -> float:
    number = float(spelling)
    if not math.isfinite(number):
        raise ValueError("out of range")
    if repr(number) == spelling and "e" not in spelling:  # Writers differ in their exponents.
        return number
    spelled = SpelledNumber(number)
    spelled.spelling = spelling
    return spelled


def _refuse(message: str, line: int | None = None) -> NoReturn:
    problem = Problem(code="invalid_definition", message=shorten(message), line=line)
    raise InvalidDefinition([problem]) from None


@dataclass(slots=True)
class _Parsed:
    value: Json
    line: int
    parts: "dict[str | int, _Parsed] | None" = None
    # These three count aliases as expanded.
    count: int = 0
    size: int = 0
    depth: int = 0

    def add(self, key: str | int, part: "_Parsed") -> None:
        assert self.parts is not None
        self.parts[key] = part
        self.depth = max(self.depth, part.depth + 1)
        if self.depth > limits.NESTING:
            _refuse_nesting(self.line)

    def line_at(self, path: Path) -> int:
        found = self
        for key in path:
            found = (found.parts or {}).get(key, found)
        return found.line


def _refuse_nesting(line: int) -> NoReturn:
    _refuse(f"The file is nested over the limit of {limits.NESTING} levels.", line)


class _YamlReader:
    """Builds values from the parser's events, so that no YAML 1.1 typing rule applies."""

    def __init__(self) -> None:
        self._anchors: dict[str, _Parsed] = {}
        self._events: Iterator[yaml.Event]
        self._count = self._size = 0

    def read(self, text: str) -> Document:
        self._events = yaml.parse(text, Loader=yaml.CBaseLoader)
        try:
            starts = (event for event in self._events if type(event) is yaml.DocumentStartEvent)
            roots = [self._parse(next(self._events), 0) for _ in starts]
        except yaml.MarkedYAMLError as error:
            _refuse_syntax(error, text)
        except yaml.reader.ReaderError as error:
            line = text.encode().count(b"\n", 0, error.position) + 1
            _refuse("The file has a control character: remove it.", line)
        roots = [root for root in roots if root.value is not None]
        if not roots:
            _refuse("The file is empty.", 1)
        if len(roots) > 1:
            _refuse("The file holds a second YAML document: give it its own.", roots[1].line)
        return Document(roots[0].value, roots[0].line_at)

    def _parse(self, event: yaml.Event, level: int) -> _Parsed:
        assert isinstance(event, yaml.NodeEvent)
        line = _line(event)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                _refuse(f"The alias *{event.anchor} has no finished anchor above it.", line)
            anchored = self._anchors[event.anchor]
            self._charge(anchored.count, anchored.size, line)
            return anchored
        if level + isinstance(event, yaml.CollectionStartEvent) > limits.NESTING:
            _refuse_nesting(line)
        if getattr(event, "tag", None) not in (None, "tag:yaml.org,2002:str"):
            _refuse("YAML tags are not read: put text that starts with `!` in quotes.", line)
        count, size = self._count, self._size
        self._charge(1, len(getattr(event, "value", "")), line)
        if isinstance(event, yaml.ScalarEvent):
            parsed = _Parsed(_scalar(event), line)
        elif isinstance(event, yaml.SequenceStartEvent):
            parsed = self._parse_sequence(line, level)
        else:
            parsed = self._parse_mapping(line, level)
        if event.anchor:
            parsed.count, parsed.size = self._count - count, self._size - size
            self._anchors[event.anchor] = parsed
        return parsed

    def _charge(self, count: int, size: int, line: int) -> None:
        """An alias costs all that it stands for, even where `<<` then takes little of it."""
        self._count += count
        self._size += size
        if self._count > limits.DEFINITION_VALUES or self._size > limits.DEFINITION_BYTES:
            most = f"{limits.DEFINITION_VALUES} values or {limits.in_mib(limits.DEFINITION_BYTES)}"
            _refuse(f"With any aliases expanded, the file is over the limit of {most}.", line)

    def _members(self) -> Iterator[yaml.Event]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _parse_sequence(self, line: int, level: int) -> _Parsed:
        sequence = _Parsed([], line, {}, depth=1)
        for index, event in enumerate(self._members()):
            item = self._parse(event, level + 1)
            sequence.add(index, item)
            sequence.value.append(item.value)
        return sequence

    def _parse_mapping(self, line: int, level: int) -> _Parsed:
        mapping = _Parsed({}, line, {}, depth=1)
        written: set[str] = set()
        for event in self._members():
            key = _key(event, written)
            self._charge(0, len(key), line)
            part = self._parse(next(self._events), level + 1)
            is_merge = key == "<<" and getattr(event, "implicit", (False,))[0]
            for name, member in _merged(part, mapping) if is_merge else [(key, part)]:
                mapping.add(name, member if is_merge else _at_line(member, _line(event)))
                mapping.value[name] = member.value
        return mapping


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


def _at_line(parsed: _Parsed, line: int) -> _Parsed:
    if parsed.line == line:
        return parsed
    return _Parsed(parsed.value, line, parsed.parts, depth=parsed.depth)


def _key(event: yaml.Event, written: set[str]) -> str:
    if not isinstance(event, yaml.ScalarEvent):
        _refuse('A key must be text. If this is a template, quote it: "{{ ... }}".', _line(event))
    if event.value in written:
        _refuse(f"The key `{event.value}` is given twice: remove one.", _line(event))
    written.add(event.value)
    return event.value


def _merged(part: _Parsed, into: _Parsed) -> Iterator[tuple[str | int, _Parsed]]:
    """What `<<` adds to a mapping: the keys that it does not have yet."""
    sources = part.parts.values() if part.parts and isinstance(part.value, list) else [part]
    for source in sources:
        if source.parts is None or not isinstance(source.value, dict):
            _refuse("`<<` takes a mapping, or a list of mappings.", part.line)
        yield from ((key, member) for key, member in source.parts.items() if key not in into.value)


def _scalar(event: yaml.ScalarEvent) -> Json:
    text = event.value
    if event.style or event.tag:
        return text
    if not NUMBER.fullmatch(text):
        return _WORDS.get(text, text)
    try:
        return int(text) if _INTEGER.fullmatch(text) else _number(text)
    except ValueError:
        _refuse("This number is out of range: quote it if it is text.", _line(event))


def _refuse_syntax(error: yaml.MarkedYAMLError, text: str) -> NoReturn:
    mark = error.problem_mark
    if mark and "nesting depth" in str(error.problem):  # libyaml reads ahead, and got there first.
        _refuse_nesting(mark.line + 1)
    context = f" {error.context}" if error.context else ""
    if error.context_mark and mark and error.context_mark.line != mark.line:
        context += f" from line {error.context_mark.line + 1}"
    advice = " Indent with spaces, not tabs, and quote text that starts with `, @ or %."
    hint = advice if "cannot start any token" in str(error) else ""
    if pasted := re.search(r"(?m)(^ *|[:-])\xa0", text):
        line = text.count("\n", 0, pasted.end()) + 1
        hint += f" Line {line} has a no-break space: type a plain one."
    _refuse(
        f"Not valid YAML or JSON: {error.problem}{context}.{hint}", mark.line + 1 if mark else None
    )
