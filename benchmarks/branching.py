"""Flows whose decisions each ask their own question, for the branch checks."""

from tests.flows import decision, flow, post, transform


def _flow(decisions, *paths):
    """Each ends in a write, since that gives the checks the most to keep track of."""
    described = {f"d{n}": decision(f"f{n}", "eq", 1) for n in range(decisions)}
    described |= {f"{side}{n}": transform(n) for n in range(decisions) for side in "ab"}
    forks = [
        f"d{n}.{port} -> {side}{n}"
        for port, side in (("yes", "a"), ("no", "b"))
        for n in range(decisions)
    ]
    joins = {word: transform(0) for path in paths for word in path.split() if word.startswith("j")}
    return flow(*paths, *forks, "pay -> res", pay=post(), **described, **joins)


def independent(decisions, join="m"):
    starts = [f"req -> d{n}" for n in range(decisions)]
    ends = [f"{side}{n} -> {join}" for side in "ab" for n in range(decisions)]
    return _flow(decisions, *starts, *ends, f"{join} -> pay")


def nested(decisions):
    """Each lies in the YES branch of the one before, and its sides are joined on the way out."""
    last = decisions - 1
    inward = [f"a{n} -> d{n + 1}" for n in range(last)]
    outward = [f"j{n + 1} -> j{n}" for n in range(last)] + [
        f"b{n} -> j{n}" for n in range(decisions)
    ]
    return _flow(decisions, "req -> d0", *inward, f"a{last} -> j{last}", *outward, "j0 -> pay")


def chained(decisions):
    """One if/else after another."""
    joins = [f"{side}{n} -> j{n}" for n in range(decisions) for side in "ab"]
    links = [f"j{n} -> d{n + 1}" for n in range(decisions - 1)]
    return _flow(decisions, "req -> d0", *joins, *links, f"j{decisions - 1} -> pay")


SHAPES = {"independent": independent, "nested": nested, "chained": chained}
