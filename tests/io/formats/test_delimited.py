import csv
import gzip

import pytest

from structkern import read_dataset
from tests.io.data_files import LABELS, MESSAGES, SMILES, TEXTS, VALUES, contents, delimited, write

TABLE = [("label", "text"), *MESSAGES]
CLEAN = delimited(TABLE)
FORMS = {
    "clean": CLEAN,
    "tabs": delimited(TABLE, "\t"),
    "semicolons": delimited(TABLE, ";"),
    "bars": delimited(TABLE, "|"),
    "all quoted": delimited(TABLE, quoting=csv.QUOTE_ALL),
    "no header": delimited(MESSAGES),
    "no header or quoting": "".join(f"{label}\t{text}\n" for label, text in MESSAGES),
    "unusual header": delimited([("v1", "v2"), *MESSAGES]),
    "header in capitals": delimited([(" LABEL", "Text "), *MESSAGES]),
    "other order": delimited(row[::-1] for row in TABLE),
    "byte-order mark": "\ufeff" + delimited(MESSAGES),
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,\n"),
    "title": "Messages of May\n\n" + CLEAN,
    "padded title": "Messages of May,\n" + CLEAN,
    "title as wide as the table": "Exported on,4 May\n" + CLEAN,
    "note to Excel": "sep=;\n" + delimited(MESSAGES, ";"),
    "empty columns": CLEAN.replace("\n", ",,\n"),
    "index": delimited((i - 1 if i else "", *row) for i, row in enumerate(TABLE)),
    "constant remark": delimited([("v1", "v2", "v3"), *((*row, "checked") for row in MESSAGES)]),
    "space after commas": "".join('{}, "{}"\n'.format(a, b.replace('"', '""')) for a, b in TABLE),
    "space before unquoted cells": CLEAN.replace("am,", "am, ").replace(', "', ',"').replace("l,t", "l, t"),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("name", ["data.csv", "data"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same(tmp_path, form, name):
    assert contents(read_dataset(write(tmp_path, name, FORMS[form]))) == (TEXTS, LABELS, [])


@pytest.mark.parametrize(
    "texts",
    [
        ['"Never again, I said', "and then she left", 'that was the end"', "see you at six"],
        ['"Quoted" and then some more', '"All of this is quoted"', "plain as can be", "see you at six"],
        ['a "word" in quotes', '"All of this is quoted"', "plain as can be", "see you at six"],
    ],
)
def test_bare_quotes_between_tabs_are_text(tmp_path, texts):
    path = write(tmp_path, "data", "".join(f"{label}\t{text}\n" for label, text in zip("abab", texts, strict=True)))
    assert contents(read_dataset(path)) == (texts, list("abab"), [])


def test_an_unclosed_quote_swallows_no_row(tmp_path):
    path = write(tmp_path, "data.csv", 'label,text\na,"never closed here\nb,plain as can be\na,"one, two, three"\n')
    assert list(read_dataset(path).X) == ['"never closed here', "plain as can be", "one, two, three"]


def test_quotes_that_never_close_are_refused_before_the_work_is_quadratic(tmp_path):
    with pytest.raises(ValueError, match="never close"):
        read_dataset(write(tmp_path, "data.csv", 'x","y\n' * 5000))


@pytest.mark.parametrize("separator", ",\t")
def test_cells_may_hold_line_breaks_and_whole_books(tmp_path, separator):
    texts = ["one line\nand another", "long " * 50_000, "form\x0cfeed and\u2028line separator"]
    rows = [("label", "text"), *zip("aba", texts, strict=True), ("", "has no label")]
    data = read_dataset(write(tmp_path, "data.txt", delimited(rows, separator)))
    assert contents(data) == (texts, list("aba"), [(6, "has no value in column 'label'.")])


def test_rows_that_do_not_fit_are_listed_by_line(tmp_path):
    data = read_dataset(write(tmp_path, "data.csv", CLEAN + "\nham,one, two\nlabel,text\nspam\n"))
    assert list(data.X) == TEXTS
    assert [(row, reason[:11]) for row, reason in data.skipped] == [
        (9, "has 3 cells"),
        (10, "repeats the"),
        (11, "has no valu"),
    ]


def test_many_rows_that_do_not_fit_are_an_error(tmp_path):
    with pytest.raises(ValueError, match=r"Row 8 has 3 cells where 2 .* quotes"):
        read_dataset(write(tmp_path, "data.csv", CLEAN + "ham,one, two\n" * 3))


@pytest.mark.parametrize("first", [("ham", "Ok"), ("rare", "Is this a header?"), ("ham", "Text")])
def test_an_odd_first_row_is_not_taken_for_a_header(tmp_path, first):
    assert len(read_dataset(write(tmp_path, "data.tsv", delimited([first, *MESSAGES], "\t")))) == 7


def test_a_row_that_resembles_a_header_does_not_turn_those_above_into_a_title(tmp_path):
    rows = [*MESSAGES, ("question", "Where did you leave the keys?"), *MESSAGES]
    assert len(read_dataset(write(tmp_path, "data.tsv", delimited(rows, "\t")))) == 13


def test_a_broken_first_molecule_is_skipped_and_not_a_header(tmp_path):
    rows = zip(["oops", *SMILES], [9.5, *VALUES], strict=True)
    data = read_dataset(write(tmp_path, "data.csv", delimited(rows)))
    assert (list(data.X), [row for row, _ in data.skipped]) == (SMILES, [1])


@pytest.mark.parametrize("text", ["1.5 2\n2.5  4\n3 1\n", "t;v\n1,5;2\n2,5;4\n3;1\n", "1,5;2\n2,5;4\n3,0;1\n"])
def test_a_curve_with_spaces_or_decimal_commas(tmp_path, text):
    data = read_dataset(write(tmp_path, "curve.txt", text))
    assert (data.X.tolist(), data.y.tolist()) == ([[1.5], [2.5], [3]], [2, 4, 1])


def test_the_header_that_pandas_gives_an_array_is_not_data(tmp_path):
    data = read_dataset(write(tmp_path, "data.csv", "0,1,2,3\n.5,.1,.2,.3\n.6,.7,.8,.9\n"), y=3)
    assert data.y.tolist() == [0.3, 0.9]


@pytest.mark.parametrize("encoding", ["latin-1", "utf-16"])
def test_other_encodings_are_asked_for_and_never_guessed(tmp_path, encoding):
    path = write(tmp_path, "data.csv", (CLEAN + "ham,un café noir\n").encode(encoding))
    with pytest.raises(ValueError, match=r"Line \d is not utf-8.*--encoding"):
        read_dataset(path)
    assert read_dataset(path, encoding=encoding).X[-1] == "un café noir"
