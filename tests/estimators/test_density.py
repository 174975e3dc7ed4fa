import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.integrate import simpson
from scipy.special import gammaln, kve, logsumexp
from scipy.stats import norm
from sklearn.neighbors import KernelDensity
from sklearn.utils.estimator_checks import check_estimator

from structkern import Epanechnikov, Gaussian, KernelDensityEstimator, Matern, Spectrum, Tricube, Uniform
from tests import smoothing_oracles as oracle

pytestmark = pytest.mark.filterwarnings("error")

X, _, W = oracle.noisy_surface(40, 2)
WORDS = ["banana", "bandana", "cabana", "bananas", "savanna", "manana", "band", "banner", "cabanas", "bandanas"]
KERNELS = [Gaussian(), Epanechnikov(), Tricube(), Uniform(), *(Matern(nu) for nu in (0.5, 0.8, 2.5, 40, 1e12, np.inf))]


def test_scikit_learn_conventions():
    check_estimator(KernelDensityEstimator(), on_skip=None)


@pytest.mark.parametrize("kernel", KERNELS, ids=repr)
@pytest.mark.parametrize("dimension", [1, 2, 3, 20])
def test_one_samples_density_integrates_to_one_over_spheres(kernel, dimension):
    model = KernelDensityEstimator(kernel).set_params(kernel__bandwidth=0.5).fit(np.zeros((1, dimension)))
    radii = np.linspace(0, 0.5 if isinstance(kernel, Epanechnikov | Tricube | Uniform) else 40, 8001)
    density = np.exp(model.score_samples(np.outer(radii, np.eye(dimension)[0])))
    spheres = 2 * math.pi ** (dimension / 2) / math.gamma(dimension / 2) * radii ** (dimension - 1)
    assert simpson(density * spheres, x=radii) == pytest.approx(1, rel=1e-6)


@pytest.mark.parametrize("name", oracle.RADIAL)
def test_weighted_samples_with_a_bandwidth_for_each_column_integrate_to_one(name):
    model = KernelDensityEstimator(oracle.RADIAL[name][0]([0.5, 0.2])).fit(X[:4], sample_weight=W[:4])
    across, up = np.linspace(-3, 4, 201), np.linspace(-1.2, 2.2, 201)
    density = np.exp(model.score_samples(np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)))
    assert density.sum() * (across[1] - across[0]) * (up[1] - up[0]) == pytest.approx(1, rel=1e-2)


@pytest.mark.parametrize(
    ("kernel", "name"), [(Gaussian, "gaussian"), (Epanechnikov, "epanechnikov"), (Uniform, "tophat")]
)
def test_equals_scikit_learn(kernel, name):
    ours = KernelDensityEstimator(kernel(0.4)).fit(X, sample_weight=W)
    theirs = KernelDensity(kernel=name, bandwidth=0.4).fit(X, sample_weight=W)
    assert_allclose(ours.score_samples(X + 0.1), theirs.score_samples(X + 0.1))
    assert ours.score(X) == pytest.approx(theirs.score(X))


def test_far_away_a_gaussian_stays_finite_and_a_window_is_minus_infinity():
    x, queries = X[:, :1], np.array([[0.5], [4.0], [1e3], [-1e8]])
    expected = logsumexp(norm.logpdf(queries, x.T, 0.1), axis=1) - math.log(len(x))
    assert_allclose(KernelDensityEstimator(Gaussian(0.1)).fit(x).score_samples(queries), expected, rtol=1e-12)
    assert np.isneginf(KernelDensityEstimator(Tricube(0.1)).fit(x).score_samples(queries[1:])).all()


@pytest.mark.parametrize("nu", [0.05, 0.5, 2.5, 21, 200])
def test_far_away_a_matern_follows_its_bessel_function(nu):
    z = np.array([200, 400, 570, 700, 900, 1e4, 1e8])
    model = KernelDensityEstimator(Matern(nu)).fit([[0.0]])
    relative = model.score_samples(z[:, None] / math.sqrt(2 * nu)) - model.score_samples([[0.0]])
    assert_allclose(relative, (1 - nu) * math.log(2) - gammaln(nu) + nu * np.log(z) + np.log(kve(nu, z)) - z, 1e-11)


@pytest.mark.parametrize("name", oracle.RADIAL)
@pytest.mark.parametrize("grid", [[0.4, 0.6, 2], [[0.4, 0.8], [2, 1]]])
def test_a_grid_is_scored_by_leave_one_out_likelihood(name, grid):
    make, x, w = oracle.RADIAL[name][0], X[:20], W[:20]

    def loss(h):
        fits = (KernelDensityEstimator(make(h)).fit(x, sample_weight=w * (np.arange(20) != i)) for i in range(20))
        return -np.average([fit.score(x[i : i + 1]) for i, fit in enumerate(fits)], weights=w)

    model = KernelDensityEstimator(make(1.0), bandwidth_grid=grid).fit(x, sample_weight=w)
    assert_allclose(model.loo_losses_, losses := [loss(h) for h in grid])
    assert_allclose(model.bandwidth_, grid[np.argmin(losses)])


@pytest.mark.parametrize("kernel", [Gaussian(), Epanechnikov()], ids=repr)
def test_auto_finds_the_likeliest_bandwidth(kernel):
    found = KernelDensityEstimator(kernel, bandwidth_grid="auto").fit(X).bandwidth_
    grid = found * np.array([0.1, 0.5, 0.999, 1, 1.001, 2, 10])
    assert KernelDensityEstimator(kernel, bandwidth_grid=grid).fit(X).bandwidth_ == found


def test_windows_that_all_leave_a_sample_alone_give_the_widest_and_a_warning():
    with pytest.warns(UserWarning, match="the widest is taken"):
        model = KernelDensityEstimator(Uniform(), bandwidth_grid=[0.1, 0.3, 0.2]).fit([[0], [1]])
    assert model.bandwidth_ == 0.3


@pytest.mark.parametrize("kernel", [Gaussian(0.5, over=Spectrum(2)), Spectrum(2)], ids=repr)
def test_other_samples_get_the_log_of_their_mean_kernel_value(kernel):
    queries = ["bananarama", "zebra crossing an ocean"]
    expected = np.log(kernel(queries, WORDS).mean(axis=1))
    assert_allclose(KernelDensityEstimator(kernel).fit(WORDS).score_samples(queries), expected)
    model = KernelDensityEstimator("precomputed").fit(kernel(WORDS))
    assert_allclose(model.score_samples(kernel(queries, WORDS)), expected)


def test_a_novelty_score_does_not_simply_take_the_widest_bandwidth():
    model = KernelDensityEstimator(Gaussian(over=Spectrum(2)), bandwidth_grid="auto").fit(WORDS)
    assert 0.1 < model.bandwidth_ < 1
    familiar, novel = model.score_samples(["bananna", "zebra"])
    assert familiar > novel + 1
