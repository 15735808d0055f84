import pytest

import gcl_env
from gcl_env.notation import parse_call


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
