import pytest

from tests.dagdefs.driving import node_problem, through


def sql(query="select %(who)s", adapter="Reports", **args):
    return {"adapter": adapter, "args": {"query": query, **args}}


def test_a_value_goes_in_the_params_and_never_in_the_query():
    (call,) = through(sql(params={"who": "{{ input }}"}), "'; drop table t").calls("n")
    assert call.args == {"query": "select %(who)s", "params": {"who": "'; drop table t"}}


def test_a_statement_is_a_read_only_if_its_adapter_cannot_write():
    effects = [through(sql(adapter=it)).calls("n")[0].effect for it in ("Reports", "Ledger")]
    assert effects == ["read", "unsafe"]


@pytest.mark.parametrize("query", ["select '{{1,2},{3,4}}'", "select '{{input,a},{b,c}}'"])
def test_an_array_literal_is_not_a_template(query):
    assert through(sql(query)).calls("n")[0].args["query"] == query


@pytest.mark.parametrize(
    ("fields", "says"),
    [
        (sql("select {{input.id}}"), "give it in `params`"),
        (sql("select '{{ id }}'"), "give it in `params`"),
        (sql(params="{{ input }}"), "`args.params` should be a mapping"),
        (sql(params={"who": "{{ id }}"}), "`args.params` reads `id`"),
    ],
)
def test_a_misplaced_template_is_one_problem(fields, says):
    assert says in node_problem(fields).message
