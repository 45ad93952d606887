"""Recognises a sensitive value where no template put it, as when a backend sends it back."""

from collections import defaultdict

from dagdefs.taint import CLEAN, WHOLE, Taint, keyed, tainted_scalars, union
from dagdefs.values import Json, as_text

# Shorter values would match by chance, so they count only under the key that they had.
_TELLING_ALONE = 4
_TELLING_WITHIN_TEXT = 6
_FEW = 64


class Copies:
    def __init__(self) -> None:
        self._with_key: set[tuple[str, str]] = set()
        self._alone: set[str] = set()
        self._lengths: dict[str, set[int]] = defaultdict(set)
        """Of the values that begin with each prefix."""

    def learn(self, value: Json, taint: Taint) -> None:
        for key, scalar in tainted_scalars(value, taint):
            text = as_text(scalar)
            self._with_key.add((key, text))
            if len(text) >= _TELLING_ALONE and not isinstance(scalar, bool):
                self._alone.add(text)
            if len(text) >= _TELLING_WITHIN_TEXT:
                self._lengths[text[:_TELLING_WITHIN_TEXT]].add(len(text))

    def find(self, value: Json, key: str = "") -> Taint:
        if not self._with_key or value is None:
            return CLEAN
        if isinstance(value, list):
            return union({self.find(member, key) for member in value})
        if not isinstance(value, dict):
            text = as_text(value)
            return WHOLE if (key, text) in self._with_key or self._is_in(text) else CLEAN
        if any(len(name) >= _TELLING_WITHIN_TEXT and self._is_in(name) for name in value):
            return WHOLE
        return keyed((name, self.find(member, name)) for name, member in value.items())

    def _is_in(self, text: str) -> bool:
        """Its cost grows with the text, however many values are known."""
        if text in self._alone:
            return True
        if len(self._lengths) <= _FEW and not any(prefix in text for prefix in self._lengths):
            return False
        return any(
            text[start : start + length] in self._alone
            for start in range(len(text) - _TELLING_WITHIN_TEXT + 1)
            for length in self._lengths.get(text[start : start + _TELLING_WITHIN_TEXT], ())
        )
