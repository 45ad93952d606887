from tests.dagdefs.driving import through
from tests.flows import node, predicate

SIGNED = predicate("signed", "eq", True)


def test_a_guard_passes_its_input_or_fails_with_its_message():
    guard = node("util.guard", message="{{ input.who }} must sign.", **SIGNED)
    assert through(guard, {"signed": True}).body == {"signed": True}
    error = through(guard, {"who": "Bo"}).error
    assert (error.code, error.message) == ("guard_failed", "Bo must sign.")
    assert through(node("util.guard", **SIGNED)).error.message == "A condition was not met."


def test_a_delay_passes_its_input_on_after_its_time():
    for ms in (0, 86_400_000):
        run = through(node("util.delay", ms=ms), "kept")
        assert (run.body, run.now) == ("kept", ms)


def test_a_log_records_its_message_and_passes_its_input_on():
    run = through(node("util.log", message="got {{ input }}"), [1])
    assert (run.outcomes["n"].message, run.body) == ("got [1]", [1])


def test_a_string_template_gives_text_even_for_one_number():
    assert through(node("template.string", template="{{ input }}"), 12).body == "12"
