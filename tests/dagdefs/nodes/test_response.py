from tests.dagdefs.driving import drive, gives, node_problem
from tests.flows import decision, flow, node


def test_each_branch_may_have_its_own_response():
    definition = flow(
        "req -> d",
        "d.yes -> res",
        "d.no -> res2",
        req=node("source"),
        d=decision("id", "present", yes_label="known"),
        res={"status": 201, "headers": {"Location": "/carts/{{ input.id }}"}},
        res2={"status": 410, "body": None},
    )
    made, gone = (drive(definition, body).ending for body in ({"id": 6}, {}))
    assert dict(made.answer) == {
        "status": 201,
        "headers": {"Location": "/carts/6"},
        "body": {"id": 6},
    }
    assert (gone.status, gone.answer.status, gone.answer.body) == ("ok", 410, None)


def test_of_two_responses_that_run_the_earlier_in_the_plan_answers():
    definition = flow("req -> a -> res", "req -> b -> res2")
    assert drive(definition, a=gives("slow", 99)).body == "slow"


def test_a_response_cannot_forge_the_run_s_own_headers():
    assert "cannot set" in node_problem(node("response", headers={"X-Run-Status": "ok"})).message


def test_a_response_cannot_replace_the_canvas_s_session_cookie():
    assert "cannot set" in node_problem(node("response", headers={"Set-Cookie": "a=b"})).message
