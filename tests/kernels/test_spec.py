import contextlib
import random

import numpy as np
import pytest

from structkern import Gaussian, Matern, Spectrum, Subsequence, Sum, WeisfeilerLehman
from structkern.errors import InputError
from structkern.kernels.spec import parse_spec, to_spec

KERNELS = [
    Spectrum((1, 5), weighting="tfidf"),
    Matern(np.inf, bandwidth=np.linspace(0.1, 1, 2000)),
    Gaussian("median", over=0.1 * Spectrum(np.int64(2)) + Subsequence() ** 2 * (Spectrum() + Spectrum(1))),
    (2 * WeisfeilerLehman(node_label=None)).on('it\'s "x"') * Gaussian().on(["a", 1]),
    Sum([("mine", Spectrum()), ("inner", 2 * Spectrum())], weights={"mine": 0.5}),
    Sum([("spectrum", Spectrum())]),
    sum(Gaussian().on(column) for column in range(300)),
]


@pytest.mark.parametrize("kernel", KERNELS, ids=lambda kernel: type(kernel).__name__)
def test_a_spec_keeps_every_parameter(kernel):
    def leaves(k):
        values = k.get_params().items()
        return {
            n: type(v) if hasattr(v, "fit") else np.asarray(v, object).tolist() for n, v in values if "parts" not in n
        }

    assert leaves(parse_spec(to_spec(kernel))) == leaves(kernel)


def test_a_spec_reads_as_it_would_be_typed():
    assert to_spec(parse_spec(" Spectrum((1,5))+Subsequence*.5")) == "Spectrum(k=(1, 5)) + 0.5 * Subsequence()"


def test_a_callable_is_refused_by_name():
    with pytest.raises(ValueError, match="Spectrum's analyzer is a callable"):
        to_spec(Spectrum(analyzer=str.split))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("spectrum(3)", "Did you mean Spectrum"),
        ("Spectrum(size=3)", "parameters are k, weighting"),
        ("Spectrum(3, 'count')", "go by name"),
        ("Spectrum(k=0)", "k must be"),
        ("Spectrum(k=1, k=2)", "Cannot read"),
        ("Spectrum(analyzer=word)", "put it in quotes"),
        ("Spectrum(", "Cannot read"),
        ("3", "not a kernel"),
        ("-1 * Spectrum()", "weights"),
        ("Spectrum() + 1", "Cannot read"),
        ("print('run')", "Unknown kernel"),
        ("Spectrum().fit(['a'])", "Cannot read"),
        ("Spectrum(9 ** 9 ** 9)", "Cannot read"),
        ("Spectrum([1] * 10000000000)", "Cannot read"),
        pytest.param("+".join(["Linear()"] * 500), "nesting", id="long sum"),
        pytest.param("(" * 10_000, "Cannot read", id="brackets"),
        pytest.param("-" * 100_000 + "1", "Cannot read", id="signs"),
        pytest.param(" " * 2_000_000, "limited to", id="length"),
    ],
)
def test_a_bad_spec_is_a_clear_error(text, message):
    with pytest.raises(InputError, match=message):
        parse_spec(text)


def test_any_mutation_is_a_kernel_or_a_clear_error():
    rng, accepted = random.Random(0), 0
    texts = [to_spec(kernel) for kernel in (KERNELS[0], *KERNELS[2:6])]
    pieces = [*"()[]{},*+-.=0'\0", "None", "inf", "True", "**", "Linear()", ".on(0)", "1e999", "[]", "{1: 2}", ""]
    for _ in range(1500):
        text = rng.choice(texts)
        start = rng.randrange(len(text))
        with contextlib.suppress(InputError):
            spec = to_spec(parse_spec(text[:start] + rng.choice(pieces) + text[start + rng.choice([0, 1, 3, 10]) :]))
            accepted += 1
            assert to_spec(parse_spec(spec)) == spec
    assert accepted > 30
