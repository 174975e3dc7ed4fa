import numpy as np
import pandas as pd
import pytest

from structkern.estimators.targets import class_targets, sample_weights


@pytest.mark.parametrize("y", [[2, 1], pd.Series([2, 1], dtype=object), pd.Series([2, 1], dtype="Int64")], ids=type)
def test_whole_numbers_are_classes_in_any_container(y):
    classes, codes = class_targets(y, 2)
    assert (classes.tolist(), codes.tolist()) == ([1, 2], [1, 0])


@pytest.mark.parametrize(
    ("y", "message"),
    [([1, "a"], "mixes.*position 1"), (["a", np.nan], "position 1"), (["a", "a"], "one class"), ([1], "2 and 1")],
)
def test_bad_classes_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        class_targets(y, 2)


@pytest.mark.parametrize(
    ("weights", "message"), [([1, -1], "position 1"), ([0, 0], "zero"), ([np.inf, 1], "position 0")]
)
def test_bad_weights_are_named(weights, message):
    with pytest.raises(ValueError, match=message):
        sample_weights(weights, 2)
