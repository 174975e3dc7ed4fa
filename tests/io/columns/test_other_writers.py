"""Tables as other programs write them."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from structkern import read_dataset

TABLE = np.array([[0.5 + i, 7.25 - i * i, i % 2] for i in range(12)])
ROWS = [f"{a},{b},{label:g}" for a, b, label in TABLE]


@pytest.mark.parametrize(
    "lines",
    [
        ["# a b label", *(row.replace(",", " ") for row in ROWS)],
        ["# a,b,label", *ROWS],
        ["# exported", "# by x, y, z", "a,b,label", *ROWS],
        ["\ufeffa,b,label", *ROWS[:6], "\ufeffa,b,label", *ROWS[6:]],
        ["PassengerId,a,b,label", *(f"{900 + i},{row}" for i, row in enumerate(ROWS))],
        ['"a","b","label"', *(f'"{i}",{row}' for i, row in enumerate(ROWS, 1))],
    ],
    ids=["numpy", "numpy with commas", "title", "joined files", "camel-case id", "R"],
)
def test_gives_the_clean_table(lines, tmp_path):
    (tmp_path / "data.txt").write_text("\n".join(lines), "utf-8")
    data = read_dataset(tmp_path / "data.txt")
    assert_array_equal(np.column_stack([data.X, data.y]), TABLE)
