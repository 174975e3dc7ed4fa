import numpy as np
import pytest

from structkern import WeisfeilerLehman, read_dataset
from structkern.io.read import read_file
from tests.io.data_files import LABELS, SMILES, TEXTS, VALUES, delimited, write

DNA = [f"acgtacgtacgtacgt{a}{b}" for a in "ac" for b in "acg"]
TREES = [f"(S (N dogs) (V {verb}))" for verb in ("bark", "run", "eat", "sit", "dig", "nap")]
WORDS = ["Aalto", "Brandt", "Costa", "Dubois", "Eriksen", "Fujita"]
CHINESE = ["今天天气很好", "明天我们去公园", "点击链接领取奖品", "免费获得新的手机", "晚上一起吃饭吧", "我已经到家了"]
COUNTS = [7, 3, 12, 5, 9, 4]


def table(folder, **columns):
    return write(folder, "data.csv", delimited([columns, *zip(*columns.values(), strict=True)]))


@pytest.mark.parametrize(
    ("columns", "kind", "x", "y"),
    [
        ({"a": TEXTS, "b": SMILES, "c": VALUES}, "molecule", "b", "c"),
        ({"a": TEXTS, "b": DNA, "c": LABELS}, "sequence", "b", "c"),
        ({"a": TREES, "b": LABELS}, "tree", "a", "b"),
        ({"num": COUNTS, "name": TEXTS, "a": SMILES, "b": list("PNPNPN")}, "molecule", "a", "b"),
        ({"a": WORDS, "b": TEXTS, "c": ["INACTIVE", "ACTIVE"] * 3}, "text", "b", "c"),
        ({"a": CHINESE, "b": COUNTS, "label": LABELS}, "text", "a", "label"),
        ({"a": LABELS, "b": WORDS}, "text", "b", "a"),
        ({"name": WORDS, "b": LABELS}, "text", "name", "b"),
        ({"a": ["good film", "bad film"] * 3, "b": ["pos", "neg"] * 3}, "text", "a", "b"),
        ({"a": TEXTS, "b": list("pqrspq")}, "text", "a", "b"),
        ({"text": TEXTS}, "text", "text", None),
        ({"id": COUNTS, "a": SMILES}, "molecule", "a", None),
        ({"a": VALUES, "b": COUNTS}, "vector", "a", "b"),
        ({"a": LABELS, "b": COUNTS}, "vector", "b", "a"),
        ({"a": LABELS, "b": VALUES, "c": COUNTS, "d": WORDS}, "vector", "bc", "a"),
        ({"a": VALUES, "b": COUNTS, "c": [TEXTS[0], *[""] * 5], "y": LABELS}, "vector", "ab", "y"),
        ({"x": VALUES, "y": COUNTS, "Class": LABELS}, "vector", "xy", "Class"),
        ({"a": LABELS, "target": VALUES, "c": COUNTS}, "table", "ac", "target"),
    ],
)
def test_columns_are_chosen_where_a_person_would_not_ask(tmp_path, columns, kind, x, y):
    layout = read_file(table(tmp_path, **columns)).layout
    assert (layout.kind, "".join(layout.x), layout.y) == (kind, x, y)


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"smiles": SMILES, "a": VALUES, "b": LABELS}, {}, r"target: 'a', 'b'.*--y"),
        ({"a": TEXTS, "b": TEXTS[::-1], "label": LABELS}, {}, r"samples: 'a', 'b'.*--x"),
        ({"a": SMILES, "b": DNA, "label": LABELS}, {}, r"samples: 'a', 'b'"),
        ({"a": VALUES, "b": COUNTS, "c": VALUES}, {}, r"target: 'a', 'b', 'c'"),
        ({"text": TEXTS, "label": LABELS}, {"y": "lable"}, r"no column 'lable'.*'text', 'label'"),
        ({"text": TEXTS, "label": LABELS}, {"x": 2}, "no column 2"),
        ({"text": TEXTS, "label": LABELS}, {"x": 0, "y": "text"}, "both"),
        ({"text": TEXTS, "label": LABELS}, {"kind": "graph"}, "no graph samples"),
        ({"text": TEXTS, "label": LABELS}, {"kind": "prose"}, "kind must be one of"),
        ({"text": TEXTS, "label": LABELS}, {"kind": "molecule"}, "No row can be used. Row 2 is not valid SMILES"),
        ({"text": TEXTS, "label": LABELS}, {"encoding": "klingon"}, "not a text encoding"),
        ({"text": [], "label": []}, {}, "no samples"),
    ],
)
def test_errors_name_the_file_and_the_candidates(tmp_path, columns, options, message):
    with pytest.raises(ValueError, match=rf"data\.csv.*{message}|^{message}"):
        read_dataset(table(tmp_path, **columns), **options)


@pytest.mark.parametrize(("x", "y"), [("my_text", "b"), ("MY TEXT", "B"), (0, -1), ("0", "2"), ([0], np.int64(2))])
def test_columns_by_name_or_position(tmp_path, x, y):
    data = read_dataset(table(tmp_path, my_text=TEXTS, a=SMILES, b=VALUES), x=x, y=y)
    assert (list(data.X), data.y.tolist()) == (TEXTS, VALUES)


def test_kind_overrules_what_a_column_looks_like(tmp_path):
    data = read_dataset(table(tmp_path, a=DNA, b=LABELS), kind="text")
    assert (data.kind, list(data.X)) == ("text", DNA)


def test_listed_columns_make_a_table(tmp_path):
    path = table(tmp_path, a=[*SMILES[:5], "C(C"], b=["", *TEXTS[1:]], c=LABELS, d=COUNTS, e=VALUES)
    data = read_dataset(path, x=list("abcd"))
    assert data.X.attrs["kinds"] == {"a": "molecule", "b": "text", "c": "category", "d": "vector"}
    assert data.X.to_dict("list") == {"a": SMILES[:5], "b": ["", *TEXTS[1:5]], "c": LABELS[:5], "d": COUNTS[:5]}
    assert (data.y.tolist(), [row for row, _ in data.skipped]) == (VALUES[:5], [7])


def test_everything_stays_aligned_around_skipped_rows(tmp_path):
    path = table(tmp_path, id=list("pqrspq"), a=["C(C", *SMILES[1:]], b=[1, 2, "", 4, 5, 6], site=list("uuvv w"))
    reading = read_file(path, group="site")
    data, kept = reading.dataset, [SMILES[i] for i in (1, 3, 5)]
    assert (list(data.X), data.y.tolist()) == (kept, [2, 4, 6])
    assert (data.ids.tolist(), reading.groups.tolist()) == (list("qsq"), list("uvw"))
    np.testing.assert_array_equal(WeisfeilerLehman()(data.X), WeisfeilerLehman()(kept))


def test_a_counter_without_a_header_is_an_id(tmp_path):
    rows = zip(range(12), TEXTS * 2, LABELS * 2, strict=True)
    data = read_dataset(write(tmp_path, "data.csv", delimited(rows)))
    assert (data.ids[0], data.y.tolist()) == ("0", LABELS * 2)
