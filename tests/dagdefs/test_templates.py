import pytest

from dagdefs.values import dump_json
from tests.dagdefs.driving import drive, gives, node_problem, rendered, through
from tests.flows import decision, flow, transform

BODY = {"name": " Ada ", "nil": None, "lines": [{"n": 3, "sku": "b"}, {"n": 1, "sku": "a"}]}


@pytest.mark.parametrize("value", [2**70 + 1, 0.1, None, False, "text", [1], {"a": {}}])
def test_a_string_that_is_one_template_keeps_the_value_s_type(value):
    assert dump_json(rendered({"it": ["{{input.v}}"]}, {"v": value})) == dump_json({"it": [value]})


def test_values_within_text_are_written_as_json():
    text = "{{ input[0] }}/{{ input[1] }}/{{ input[2] }}/{{ input[3] }}."
    assert rendered(text, [2**70, True, {"é": None}, "x"]) == f'{2**70}/true/{{"é":null}}/x.'


def test_data_is_never_evaluated_again():
    definition = flow("req -> t -> res", t=transform("<{{ input }}>"), res={"body": "{{ input }}"})
    assert drive(definition, "{{ request.body }}").body == "<{{ request.body }}>"


def test_templates_read_the_request_and_any_ancestor():
    value = ['{{ request.headers."X-Lang" }}', "{{ request.query.page }}", "{{ nodes.a.n }}"]
    definition = flow("req -> a -> b -> res", res={"body": [*value, "{{ input }}", "{{ deps }}"]})
    run = drive(definition, headers={"x-lang": "fi"}, query={"page": "2"}, a=gives({"n": 5}))
    assert run.body == ["fi", "2", 5, "b", {}]


def test_several_live_inputs_are_keyed():
    definition = flow("req -> a -> res", "req -> b -> res", a={"name": "first"})
    assert drive(definition).body == {"first": "a", "b": "b"}


@pytest.mark.parametrize("path", ["input.nome", "input.nil.deeper", "input.lines[2]"])
def test_a_plain_path_that_leads_nowhere_fails_and_is_named(path):
    error = through(transform(f"{{{{ {path} }}}}"), BODY).error
    assert (error.code, error.node_id) == ("context_miss", "n")
    assert path in error.message


def test_a_skipped_node_s_output_is_missing_unless_it_has_a_default():
    def reading(template):
        gate = decision("", "present")
        return drive(
            flow("req -> d", "d.yes -> a -> m", "d.no -> m -> res", d=gate, res={"body": template})
        )

    assert reading("{{ nodes.a }}").error.code == "context_miss"
    assert reading("{{ not_null(nodes.a.rate, `0`) }}").body == 0


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("add(`0.1`, `0.2`)", 0.3),
        (f"add(`{10**30}`, `1`)", 10**30 + 1),
        ("subtract(`1.1`, `0.1`)", 1),
        ("multiply(`1.15`, `100`)", 115),
        ("divide(`1`, `8`)", 0.125),
        (f"divide(`{3 * 10**30 + 3}`, `3`)", 10**30 + 1),
        ("round(`2.5`)", 3),
        ("round(`-1.005`, `2`)", -1.01),
        ("round(`1250`, `-2`)", 1300),
        ("sum(`[0.1, 0.2]`)", 0.3),
        ("avg(input.lines[*].n)", 2),
        ("avg(`[]`)", None),
        (f"to_number('{10**20 + 1}')", 10**20 + 1),
        ("to_number('nan')", None),
        ('to_string(`["é"]`)', '["é"]'),
        ("lower(input.name)", " ada "),
        ("upper(trim(input.name))", "ADA"),
        ("split('a;b;', ';')", ["a", "b", ""]),
        ("split('ab', '')", ["a", "b"]),
        ("replace('a-b-c', '-', '+')", "a+b+c"),
        ("join('/', input.lines[].sku)", "b/a"),
        ("merge({a: `1`, b: `1`}, {b: `2`})", {"a": 1, "b": 2}),
        ("sort_by(input.lines, &n)[0].sku", "a"),
        ("map(&n, input.lines)[::-1]", [1, 3]),
        ("input.lines[?n > `2`].sku", ["b"]),
        ("input.lines[?sku == 'a'] | length(@)", 1),
        ("input.name < `1`", None),
        ("input.name[]", None),
        ("{a: {b: '}}'}}", {"a": {"b": "}}"}}),
        ("'{{'", "{{"),
    ],
)
def test_expressions(expression, expected):
    assert dump_json(rendered(f"{{{{ {expression} }}}}", BODY)) == dump_json(expected)


@pytest.mark.parametrize(
    ("expression", "says"),
    [
        ("add(input.name, `1`)", "add() takes number, not string"),
        ("add(`true`, `1`)", "not boolean"),
        ("divide(`1`, `0`)", "by zero"),
        ("round(`1`, 'two')", "a count of digits"),
        ("add(multiply(`1e300`, `1e300`), `0.5`)", "too large for a double"),
        ("merge(`{}`, `[[1, 2]]`)", "only objects"),
        ("input.lines[::0]", "step"),
    ],
)
def test_an_expression_that_cannot_be_worked_out_says_why_without_quoting_data(expression, says):
    error = through(transform(f"{{{{ {expression} }}}}"), BODY).error
    assert error.code == "template_error"
    assert says in error.message
    assert "Ada" not in error.message


@pytest.mark.parametrize(
    ("value", "says"),
    [
        ("{{ input.a", "no `}}`"),
        ("{{ not_null(input.a, 'x) }}", "check its quotes"),
        ("{{ input.first-name }}", '"first-name"'),
        ("{{ add(input.n, 1) }}", "with backticks"),
        ("{{ }}", "not JMESPath"),
        ("{{ uper(input) }}", "Did you mean `upper`?"),
        ("{{ add(input) }}", "it takes 2"),
        ("{{ to_array(&input) }}", "an `&`"),
        ("{{ `1e999` }}", "JSON cannot hold"),
        ('{{ `"\\ud83d"` }}', "JSON cannot hold"),
        ('{{ {"\\ud83d": input} }}', "JSON cannot hold"),
        ({"{{ input }}": 1}, "only values take them"),
    ],
)
def test_a_template_that_cannot_work_is_refused_at_publish(value, says):
    found = node_problem(transform(value))
    assert found.code == "invalid_definition"
    assert says in found.message


@pytest.mark.parametrize(
    "expression",
    ["@", "body.id", "nodes", "nodes.*", "request", "request.headers", "values(request.headers)",
     "request | headers.cookie", "[request][0].headers", 'not_null(input, "text")'],
)  # fmt: skip
def test_what_a_template_reads_must_be_named(expression):
    assert node_problem(transform(f"{{{{ {expression} }}}}")).code == "unresolved_reference"
