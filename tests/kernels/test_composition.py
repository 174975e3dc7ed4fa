import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from structkern import Categorical, Gaussian, Product, Spectrum, Subsequence, Sum, WeisfeilerLehman
from tests import generators as make

TEXTS = make.strings(8, "abc")
FRAME = pd.DataFrame({"smiles": ["CC", "CCO", "CCN"], "log P": [0.1, 0.5, 2.0], "site": ["a", "b", "a"]})


def test_operators_build_flat_named_parts():
    kernel = np.float64(2) * (Spectrum(1) + Spectrum(2) * 0.25) + Subsequence()
    assert isinstance(kernel, Sum)
    assert [name for name, _ in kernel.parts] == ["spectrum-1", "spectrum-2", "subsequence"]
    assert kernel.weights == {"spectrum-1": 2, "spectrum-2": 0.5}
    product = (Spectrum(1) * Subsequence()) ** 2 * Spectrum(2)
    assert isinstance(product, Product)
    assert product.powers == {"spectrum-1": 2, "subsequence": 2}
    assert len(sum([Spectrum(1), Spectrum(2), Spectrum(3)]).parts) == 3


def test_set_params_reaches_every_part_and_weight():
    kernel = WeisfeilerLehman().on("smiles") + Gaussian().on("log P") + Categorical().on("site")
    changed = clone(kernel).set_params(smiles__kernel__iterations=0, weights__log_P=3, site=Categorical(0.5).on(2))
    expected = WeisfeilerLehman(0)(FRAME["smiles"]) + 3 * Gaussian()(FRAME[["log P"]]) + Categorical(0.5)(FRAME["site"])
    assert_allclose(changed(FRAME), expected)
    assert_allclose(clone(kernel).set_params(**changed.get_params())(FRAME), expected)
    with pytest.raises(ValueError, match="Invalid parameter 'weights__size'"):
        kernel.set_params(weights__size=1)


def test_one_kernel_used_twice_becomes_two_parts():
    part = Spectrum(2)
    assert_allclose((part + part).set_params(**{"spectrum-2__k": 1})(TEXTS), part(TEXTS) + Spectrum(1)(TEXTS))
    shared = Gaussian()
    kernel = (shared.on(0) + shared.on(1)).set_params(**{"0__kernel__bandwidth": 2})
    assert kernel.get_params()["1__kernel__bandwidth"] == 1


def test_parts_learn_on_clones():
    part = Spectrum(2, normalize="mean")
    kernel = Gaussian("median", over=part + Spectrum(1, weighting="tfidf"))
    with pytest.raises(NotFittedError, match="fit"):
        kernel(TEXTS)
    assert_allclose(kernel.fit(TEXTS).transform(TEXTS[:2]), kernel(TEXTS)[:2])
    with pytest.raises(NotFittedError):
        part(TEXTS)


def test_operators_keep_what_was_learned():
    kernel = (Spectrum(2, weighting="tfidf") + Spectrum(1)).fit(TEXTS)
    assert_allclose((2 * kernel)(TEXTS), 2 * kernel(TEXTS))


def test_normalising_by_the_mean():
    raw = Spectrum(2, normalize=False)
    expected = raw(["abcabc"], TEXTS) / raw.diag(TEXTS).mean()
    assert_allclose(Spectrum(2, normalize="mean").fit(TEXTS).transform(["abcabc"]), expected)


def test_set_params_forgets_the_fit():
    for kernel, change in ((Spectrum(2), {"k": 1}), (2 * Spectrum(2), {"spectrum__k": 1})):
        with pytest.raises(NotFittedError):
            kernel.fit(TEXTS).set_params(**change).transform(TEXTS)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: -1 * Spectrum(), "weights must be"),
        (lambda: Spectrum() ** 0.5, "powers must be an integer"),
        (lambda: Spectrum() ** 0, "powers must be"),
        (lambda: (2 * Spectrum()).set_params(weights__spectrum=-1)(TEXTS), "got -1"),
        (lambda: Sum([("a", Spectrum()), ("a", Spectrum())])(TEXTS), "must differ"),
        (lambda: Sum([("a", Spectrum())], weights={"b": 1})(TEXTS), "names 'b'"),
        (lambda: Gaussian().on("logp")(FRAME), "no column 'logp'.*'log P'"),
        (lambda: Gaussian().on("x")(TEXTS), "needs a DataFrame"),
        (lambda: WeisfeilerLehman().on("site")(FRAME), r"Sample 0 \(in 'site'\) is not valid SMILES"),
        (lambda: Spectrum()(FRAME), "reads one column"),
    ],
)
def test_mistakes_are_named(build, message):
    with pytest.raises(ValueError, match=message):
        build()
