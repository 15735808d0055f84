from functools import partial

import pytest

import gcl_env
from gcl_env.core.notation import parse_call


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("rule", {}),
        (" rule ( ) ", {}),
        ("rule(a=1, b=-2.5e-1, c=true, d=None,)", {"a": 1, "b": -0.25, "c": True, "d": None}),
        ("rule(mode=global, path=a/b.py:C)", {"mode": "global", "path": "a/b.py:C"}),
        ("rule(text='a, b)', inner=part(x=1, y=2))", {"text": "a, b)", "inner": "part(x=1, y=2)"}),
        ("rule(list=[a, b(x=1), 3], rows=[[1, 2], [3, 4]])", {"list": ["a", "b(x=1)", 3], "rows": [[1, 2], [3, 4]]}),
        ("rule(a=__import__('os').getpid(), b=2**10)", {"a": "__import__('os').getpid()", "b": "2**10"}),
    ],
)
def test_text_is_parsed_and_never_evaluated(text, options):
    assert parse_call(text) == ("rule", options)


@pytest.mark.parametrize("text", ["rule(", "rule(1)", "rule(a=)", "rule(a=1, a=2)", "rule(a=[1)", "rule(a=1)(b=2)"])
def test_malformed_text(text):
    with pytest.raises(ValueError, match="cannot read"):
        parse_call(text)


def test_a_repr_builds_the_same_thing_again():
    text = "collective_q(values=neighbor_q(alpha=0.5), exploration=global(mu0=0.2))"
    assert repr(gcl_env.make_learner("collective_q(alpha=0.5, exploration=global, mu0=0.2)")) == text
    assert repr(gcl_env.make_learner(text)) == text


@pytest.mark.parametrize("depth", [21, 100_000])
def test_deep_nesting_is_refused(depth):
    lists = []
    for _ in range(depth + 1):
        lists = [lists]
    for learner, options in [
        ("mixed(learners=[" * depth + "random" + "])" * depth, {}),
        ("random", {"game": "[" * depth + "a" + "]" * depth}),
        ("random", {"network": "small_world(n=" * depth + ")" * depth}),
        (partial(lambda observations, table: 0, table=lists), {}),
    ]:
        with pytest.raises(ValueError, match="nested more than 20 deep"):
            gcl_env.run(learner, **options)


@pytest.mark.parametrize("piece", ["-", "1+", "a.", "not ", "a.py:", "lambda:", "2**"])
def test_a_long_expression_stays_text(piece):
    assert parse_call(f"rule(a={piece * 100_000}b)")[1] == {"a": f"{piece * 100_000}b"}
