import pytest

from tests.dagdefs.driving import node_problem, through

HOSTILE = 'x/../y?z=1&w#"{{ input }}" é%2F'


def sent(args, body=None):
    return through({"args": args}, body).calls("n")[0].args


def test_a_value_stays_inside_its_place_in_the_request():
    args = {"method": "post", "path": "/a b/{{ input }}?q={{ input }}"}
    args |= {"query": {"q": "{{ input }}"}, "body": {"q": "{{ input }}"}}
    encoded = "x%2F..%2Fy%3Fz%3D1%26w%23%22%7B%7B%20input%20%7D%7D%22%20%C3%A9%252F"
    assert sent(args, HOSTILE) == {
        "method": "POST",
        "path": f"/a%20b/{encoded}?q={encoded}",
        "query": {"q": [HOSTILE]},
        "body": {"q": HOSTILE},
    }


@pytest.mark.parametrize("value", ["", ".", "..", None, ["a"], {}])
def test_a_value_that_would_change_the_path_makes_no_call(value):
    run = through({"args": {"path": "/users/{{ input }}/cart"}}, value)
    assert (run.error.code, run.called) == ("template_error", set())


def test_a_list_repeats_its_query_name_and_null_leaves_it_out():
    query = {"tag": "{{ input }}", "none": None, "on": True}
    expected = {"tag": ["a", str(2**70)], "none": [], "on": ["true"]}
    assert sent({"query": query}, ["a", None, 2**70])["query"] == expected


def test_a_header_is_text_and_cannot_start_another():
    args = {"headers": {"X-Note": "{{ input }}", "X-Version": 2}}
    assert sent(args, " hi ")["headers"] == {"X-Note": "hi", "X-Version": "2"}
    assert through({"args": args}, "hi\r\nX-Admin: 1").error.code == "template_error"


def test_a_null_body_differs_from_none():
    assert sent({"method": "PUT", "body": None})["body"] is None
    assert "body" not in sent({"method": "PUT"})


@pytest.mark.parametrize(
    ("args", "says"),
    [
        ({"path": "https://elsewhere.example/a"}, "the adapter names the host"),
        ({"path": "//elsewhere.example"}, "the adapter names the host"),
        ({"path": "/a/%2e%2e/b"}, "`..` segment"),
        ({"method": "{{ input }}"}, "should be 'GET'"),
        ({"headers": {"HOST": "a"}}, "cannot set `HOST`"),
        ({"headers": {"Idempotency-Key": "a"}}, "cannot set"),
        ({"headers": {"a b": "c"}}, "not a header's name"),
        ({"headers": {"a": "b\nc"}}, "line break"),
        ({"url": "/a"}, "`args.url` is not a known field"),
    ],
)
def test_args_that_could_not_be_sent_safely_are_refused(args, says):
    assert says in node_problem({"args": args}).message


def test_the_method_says_whether_a_call_is_safe_to_repeat():
    expected = {"GET": "read", "HEAD": "read", "PUT": "idempotent", "DELETE": "idempotent"}
    expected |= {"POST": "unsafe", "PATCH": "unsafe"}
    assert {
        it: through({"args": {"method": it}}).calls("n")[0].effect for it in expected
    } == expected
