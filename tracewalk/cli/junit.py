"""The results of flow tests, as the XML that CI servers read."""

from collections import defaultdict
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tracewalk.cli.output import printable
from tracewalk.cli.trying import Result


def as_junit(results: Sequence[Result]) -> bytes:
    """XML cannot hold a control character, so each is written as its escape."""
    by_file: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        by_file[printable(str(result.path))].append(result)
    root = Element("testsuites", _counts(results), name="tracewalk")
    for file, own in by_file.items():
        suite = SubElement(root, "testsuite", _counts(own), name=file)
        for result in own:
            name, seconds = printable(result.name), f"{result.seconds:.4f}"
            case = SubElement(suite, "testcase", name=name, classname=file, file=file, time=seconds)
            if faults := [printable(fault) for fault in result.faults]:
                tag = "error" if result.is_error else "failure"
                SubElement(case, tag, message=faults[0]).text = "\n".join(faults)
    indent(root)
    xml: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return xml + b"\n"


def _counts(results: Sequence[Result]) -> dict[str, str]:
    errors = sum(it.is_error for it in results)
    return {
        "tests": str(len(results)),
        "failures": str(sum(bool(it.faults) for it in results) - errors),
        "errors": str(errors),
        "time": f"{sum(it.seconds for it in results):.4f}",
    }
