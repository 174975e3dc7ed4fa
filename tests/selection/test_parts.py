import networkx as nx
import numpy as np
import pytest
from scipy.special import softmax

from structkern import GappedKmer, ShortestPath, Spectrum, config_context
from structkern.engine import tiles
from structkern.kernels.spec import to_spec
from structkern.samples.collection import take
from structkern.selection.calibration import calibrate
from structkern.selection.candidates import candidate_kernels
from structkern.selection.grams import SharedGrams
from structkern.selection.splits import group_codes, restricted, scaffolds, shuffled_folds, subsample
from tests.selection.samples import messages


@pytest.mark.parametrize("slots", [0.1, 1, 2, 3, 10])
def test_shared_grams_equal_the_kernels_within_any_budget(slots):
    texts, random = messages(30)[0], np.random.default_rng(0)
    plain, learning = Spectrum(2), Spectrum(3, weighting="tfidf")
    kernels, memory = [plain, learning, plain + 0.5 * learning, plain * learning], slots * 8 * 30**2 / 0.59
    grams, orders = SharedGrams(texts), [random.permutation(30) for _ in range(2)]
    for _ in range(40):
        kernel, rows = kernels[random.integers(4)], orders[random.integers(2)][: random.choice([10, 25])]
        train = rows[: random.choice([8, 10])]
        with config_context(memory=memory):
            stand_in, samples = grams.share(kernel, train, rows)
        found = stand_in.fit(take(samples, slice(len(train))))(samples)
        np.testing.assert_allclose(found, kernel.fit(take(texts, train))(take(texts, rows)))
        assert sum(held.values.nbytes for held in grams._held.values()) <= 0.6 * memory


def test_a_sum_reuses_the_grams_of_its_parts(monkeypatch):
    grams, rows = SharedGrams(messages(10)[0]), np.arange(10)
    for kernel in (Spectrum(2), Spectrum(3)):
        grams.share(kernel, rows, rows)
    monkeypatch.setattr(Spectrum, "_build", None)
    stand_in, samples = grams.share(Spectrum(2) + 2 * Spectrum(3), rows, rows)
    np.testing.assert_allclose(tiles.matrix(stand_in._encode(samples)).diagonal(), 3)


def test_calibration_finds_the_true_temperature():
    random = np.random.default_rng(0)
    outputs = random.normal(size=(20_000, 3))
    codes = (outputs / 0.4 + random.gumbel(size=outputs.shape)).argmax(axis=1)
    temperature, loss = calibrate(outputs, codes, np.ones(len(codes)))
    assert temperature == pytest.approx(0.4, rel=0.05)
    assert loss == pytest.approx(-np.log(softmax(outputs / 0.4, axis=1)[np.arange(len(codes)), codes]).mean(), rel=0.01)


def test_a_few_right_answers_do_not_buy_certainty():
    temperature, _ = calibrate(np.eye(2)[[0, 1] * 4], np.array([0, 1] * 4), np.ones(8))
    assert softmax(np.array([1, 0]) / temperature)[0] == pytest.approx(9 / 10)


@pytest.mark.parametrize("seed", range(20))
def test_folds_score_each_sample_once_and_keep_groups_whole(seed):
    random = np.random.default_rng(seed)
    n = random.integers(6, 30)
    y, groups = random.geometric(0.5, n), np.append(random.geometric(0.6, n - 3), [1, 2, 3])
    folds = shuffled_folds(3, y, groups, True, seed)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(n))
    for train, test in folds:
        assert len(test) == n - len(train) > 0
        assert not set(groups[train]) & set(groups[test])


def test_a_missing_group_is_a_group_of_its_own():
    assert group_codes(["a", None, "a", np.nan, 3], 5).tolist() == [0, 2, 0, 3, 1]


def test_a_subsample_is_proportional_but_keeps_rare_classes():
    strata = np.repeat([0, 1, 2, 3], [8000, 1980, 19, 1])
    assert np.bincount(strata[subsample(strata, 1000, 0)]).tolist() == [800, 198, 10, 1]
    assert subsample(strata, 1000, 0)[799] > 7000


def test_restricted_splits_are_renumbered():
    ((train, test),) = restricted([([0, 1, 2], [3, 4]), ([1, 2, 4], [0, 3])], np.array([1, 2, 4]))
    assert (train.tolist(), test.tolist()) == ([0, 1], [2])


def test_scaffolds_are_rings_without_side_chains():
    pytest.importorskip("rdkit")
    assert scaffolds(["Cc1ccccc1", "c1ccccc1CCO", "CCO", "C1CCCCC1C"]) == ["c1ccccc1", "c1ccccc1", "", "C1CCCCC1"]


def _specs(X, kind=None):
    return [to_spec(kernel) for kernel in candidate_kernels(X, np.ones(len(X)), kind)]


def test_costly_kernels_are_left_out_for_large_samples():
    assert all("analyzer='word'" in spec for spec in _specs(["a long book " * 10_000] * 100))
    assert any(GappedKmer.__name__ in spec for spec in _specs(["ACGT" * 25] * 100, "sequence"))
    assert not any(GappedKmer.__name__ in spec for spec in _specs(["ACGT" * 25_000] * 100, "sequence"))
    assert any(ShortestPath.__name__ in spec for spec in _specs([nx.path_graph(30)]))
    assert not any(ShortestPath.__name__ in spec for spec in _specs([nx.path_graph(6000)]))


@pytest.mark.parametrize("text", ["今天的天气很好，我们去公园吧。", "สวัสดีครับวันนี้อากาศดีมาก"])
def test_scripts_without_spaces_get_short_character_grams(text):
    assert _specs([text] * 5)[0] == to_spec(Spectrum((1, 2), weighting="tfidf", lowercase=True))
