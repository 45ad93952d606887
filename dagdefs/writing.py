"""Writes plain values as YAML that `dagdefs.reading` gives back unchanged."""

import re

import yaml

from dagdefs.reading import NUMBER
from dagdefs.values import Json


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Json) -> bool:
        return True


# YAML 1.1 takes `1e3` for text. Calling it a number here gets that text its quotes.
_Dumper.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(f"(?:{NUMBER.pattern})$"), list("-0123456789")
)


def write_yaml(value: Json) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=100)
