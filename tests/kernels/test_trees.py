import contextlib
import random

import pytest
from numpy.testing import assert_allclose

from structkern import SubsetTree
from structkern.errors import SampleError


def test_spacing_and_the_treebanks_outer_bracket_do_not_matter():
    assert_allclose(SubsetTree()(["(S (N dogs) (V bark))", "( (S\n\t( N dogs )(V bark)) )\n"]), 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(S (N dogs)", "still open"),
        ("(S dogs))", "character 8"),
        ("dogs", "outside"),
        ("(S a) (S b)", "outside"),
        ("(S () a)", "no label"),
        (["S"], "type list"),
    ],
)
def test_a_malformed_tree_is_named(text, message):
    with pytest.raises(ValueError, match=f"Sample 1 .*{message}"):
        SubsetTree()(["(S a)", text])


def test_depth_is_no_limit_but_equal_productions_are():
    depth = 20_000
    deep = "".join(f"(N{i} " for i in range(depth)) + "x" + ")" * depth
    assert SubsetTree(1.0, normalize=False).diag([deep]) == depth * (depth + 1) / 2
    with pytest.raises(ValueError, match="too large or deep"):
        SubsetTree()(["(A " * depth + "x" + ")" * depth])


def test_overflow_is_an_error():
    with pytest.raises(ValueError, match="overflows"):
        SubsetTree(1.0)(["(S " + "(N a)" * 1100 + ")"])


def test_any_text_is_a_tree_or_a_clear_error():
    rng, accepted = random.Random(0), 0
    for _ in range(600):
        text = "(" + "".join(rng.choices(["(", ")", ")", "(A ", " a", "\0", " "], k=rng.randint(0, 8))) + ")"
        with contextlib.suppress(SampleError):
            assert 0 <= SubsetTree()([text], ["(A (A a) a)"])[0, 0] <= 1 + 1e-12
            accepted += 1
    assert 30 < accepted < 570
