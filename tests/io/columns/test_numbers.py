import numpy as np
import pytest

from structkern import read_dataset
from structkern.io.columns.numbers import parse_numbers
from tests.io.data_files import TEXTS, delimited, write


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1.234", "+2", "1e-3", " .5 "], [1.234, 2, 0.001, 0.5]),
        (["1,234", "0,5", "1.234,5"], [1.234, 0.5, 1234.5]),
        (["1,234", "0.5", "1,234,567"], [1234, 0.5, 1234567]),
        (["1\u202f234,5", "1'000"], [1234.5, 1000]),
        (["−1.5", "(2.5)", "3.5-", "４.５"], [-1.5, -2.5, -3.5, 4.5]),
        (["$5", "-€2.5", "3 €", "12.5%"], [5, -2.5, 3, 0.125]),
        (["1", "inf", "1e999", "nan"], [1, np.nan, np.nan, np.nan]),
        (["1_0", "2"], [np.nan, 2]),
        (["<0.5", "", "1.5"], [np.nan, np.nan, 1.5]),
    ],
)
def test_numbers_as_written(cells, values):
    np.testing.assert_array_equal(parse_numbers(cells, "v", range(len(cells))), values)


def test_a_comma_that_could_mean_either_is_not_guessed():
    with pytest.raises(ValueError, match=r"Row 8 has '1,234' in column 'v'"):
        parse_numbers(["12", "1,234"], "v", [7, 8])


def targets(folder, cells):
    return read_dataset(write(folder, "data.csv", delimited([("text", "label"), *zip(TEXTS, cells, strict=False)])))


@pytest.mark.parametrize(
    ("cells", "y"),
    [
        (["NA", "EU", "None", "NA"], ["NA", "EU", "None", "NA"]),
        (["007", "7", "12"], ["007", "7", "12"]),
        (["1", "2", "other"], ["1", "2", "other"]),
        ([" a", "b "], ["a", "b"]),
        (["+1", "-1", "1.0"], [1, -1, 1]),
        (["0", "NA", "1"], [0, 1]),
        (["0.5", "<0.1", "2", "inf", "3.5"], [0.5, 2.0, 3.5]),
    ],
)
def test_targets_are_numbers_only_in_a_column_of_numbers(tmp_path, cells, y):
    data = targets(tmp_path, cells)
    assert list(map(repr, data.y.tolist())) == list(map(repr, y))
    assert len(data.skipped) == len(cells) - len(y)


def test_one_label_spelt_in_two_ways_is_pointed_out(tmp_path):
    with pytest.warns(UserWarning, match=r"'spam' and 'Spam\.'"):
        assert targets(tmp_path, ["spam", "ham", "Spam."]).y[2] == "Spam."
