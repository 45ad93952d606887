from tests.dagdefs.driving import drive, through
from tests.flows import flow


def scoring(**args):
    return {"adapter": "Scoring", "args": {"name": "score", **args}}


def test_an_activity_is_given_its_input_and_is_not_safe_to_repeat():
    (call,) = through(scoring(input={"n": "{{ input }}"}), 4).calls("n")
    assert (call.args, call.effect) == ({"name": "score", "input": {"n": 4}}, "unsafe")


def test_without_an_input_it_takes_its_deps_or_no_argument():
    run = drive(flow("req -> a ~use_result~> b", a=scoring(), b=scoring()))
    assert run.calls("a")[0].args == {"name": "score"}
    assert run.calls("b")[0].args == {"name": "score", "input": {"a": "a"}}
