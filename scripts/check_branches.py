"""Fail unless each file has this share of its branches taken.

Coverage's own --fail-under counts lines too, and judges only the total.
Usage: coverage json -o - | check_branches.py PERCENT FILE...
"""

import json
import sys


def main(minimum: float, paths: list[str]) -> None:
    measured = json.load(sys.stdin)["files"]
    problems = []
    for path in paths:
        if path not in measured:
            problems.append(f"{path} was not measured.")
            continue
        share = measured[path]["summary"]["percent_branches_covered"]
        print(f"{share:5.1f}% of the branches of {path}")
        if share < minimum:
            missed = ", ".join(
                f"{start}->{end}" for start, end in measured[path]["missing_branches"]
            )
            problems.append(f"{path} is under {minimum:g}%. No test goes from line {missed}.")
    sys.exit("\n".join(problems) or None)


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
