from dataclasses import replace
from html.parser import HTMLParser

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import structkern as sk
from structkern.inspection import charts, display, drawing
from structkern.inspection.explanation_page import render_explanations
from structkern.inspection.page import colour
from structkern.inspection.report import render_report
from structkern.selection.result import Evaluation
from tests import generators as make

MARKUP = '"><script src=//x>&amp;</script>'


class Page(HTMLParser):
    """Fails on any element or attribute that could run or fetch something."""

    def __init__(self, html):
        super().__init__()
        self.elements, self.pieces, self.rows, self._open = [], [], [], {}
        self.feed(html.encode().decode())
        self.text = "".join(text for _, text in self.pieces)

    def handle_starttag(self, name, attributes):
        assert name not in ("script", "link", "img", "a", "iframe")
        assert not {"src", "href"} & dict(attributes).keys()
        self.elements.append((name, dict(attributes)))
        self._open = dict(attributes)
        if name == "tr":
            self.rows.append([])

    def handle_endtag(self, name):
        self._open = {}

    def handle_data(self, text):
        self.pieces.append((self._open.get("style", ""), text))
        if self.rows and text.strip():
            self.rows[-1].append(text)

    def all(self, name):
        return [attributes for found, attributes in self.elements if found == name]


def explained(kernel, X, sample, y=None):
    return sk.explain(sk.KernelRidgeClassifier(kernel).fit(X, y or [0, 1]), sample)


def test_markup_stays_text_wherever_a_user_can_put_it():
    graph = nx.path_graph([MARKUP, 1])
    nx.set_node_attributes(graph, MARKUP, "label")
    molecule = Chem.MolFromSmiles("*CO")
    molecule.GetAtomWithIdx(0).SetProp("atomLabel", MARKUP)
    table = pd.DataFrame(
        {MARKUP: [MARKUP + "\0\ud800", "b"], "g": [graph, nx.path_graph(3)], "m": [molecule, "CC"]}, dtype=object
    )
    kernel = sk.Spectrum((1, 40)).on(MARKUP) + sk.WeisfeilerLehman().on("g") + sk.WeisfeilerLehman().on("m")
    found = explained(kernel, table, table.iloc[0], [MARKUP, "b"])
    html = render_explanations([(MARKUP, found)], title=MARKUP, facts={MARKUP: MARKUP}, skipped=[(1, MARKUP)])
    assert f"{MARKUP}\\x00\\ud800" in Page(html).text
    assert f"Predicted: {MARKUP} {MARKUP}" in Page(html).text
    assert "<script" not in html
    assert "<" not in found._repr_html_()[1:].removesuffix("</iframe>")


@pytest.mark.parametrize("sample", ["İ so  GOOD,\nnot bad", b"so  GOOD,\nnot bad", ["so", "GOOD", ",", "not", "bad"]])
def test_words_are_coloured_in_place(sample):
    found = explained(sk.Spectrum(1, analyzer="word", lowercase=True), ["bad", "good"], sample)
    page = Page(found.to_html())
    assert (f"background: {colour(0.8)}", "GOOD") in page.pieces
    assert (f"background: {colour(-0.8)}", "bad") in page.pieces
    assert ("so GOOD , not bad" if isinstance(sample, list) else "so  GOOD,\nnot bad") in page.text


def test_atoms_and_nodes_get_their_own_colours():
    kernel = sk.WeisfeilerLehman(0, node_label="element")
    page = Page(explained(kernel, ["N", "O"], "OCN").to_html())
    fills = [shape["style"][5:12].lower() for shape in page.all("ellipse")]
    assert fills == [colour(0.75), "#ffffff", colour(-0.75)]
    graph = nx.Graph([("c", "o"), ("c", "n")])
    nx.set_node_attributes(graph, {node: node.upper() for node in graph}, "element")
    page = Page(explained(kernel, ["N", "O"], graph).to_html())
    assert [shape["fill"] for shape in page.all("circle")] == ["#ffffff", colour(0.75), colour(-0.75)]


@pytest.mark.parametrize(
    ("kernel", "X"),
    [
        (sk.WeisfeilerLehman(1), make.graphs(8)),
        (sk.ShortestPath(), [np.zeros((1, 1)), [[0, 1], [0, 0]], np.ones((3, 3))]),
        (sk.WeisfeilerLehman(2) + sk.ShortestPath() + sk.Spectrum(1), ["", "C", "[Na+].[Cl-]", "c1ccccc1O"]),
        (sk.Spectrum(2) + sk.Spectrum(1, analyzer="word"), [*make.strings(4), [], ["a", 1], np.array([1, 2])]),
        (sk.SubsetTree(), make.trees(3)),
        (sk.Linear(), make.points(3, display.MAX_COLUMNS + 1)),
        (sk.Categorical(), ["red", "blue"]),
        (lambda A, B: np.ones((len(A), len(B))), [{"a": 1}, {"b": 2}]),
    ],
)
@pytest.mark.parametrize("estimator", [sk.KernelRidgeRegressor, sk.KernelSVR])
def test_every_kind_of_sample_is_shown(estimator, kernel, X):
    model = estimator(kernel).fit(X, np.arange(len(X)))
    found = [sk.explain(model, sample) for sample in X]
    html = render_explanations(enumerate(found), title="")
    assert len(Page(html).all("section")) == len(X)
    assert "nan" not in html.replace("dominant", "")


def test_what_is_too_large_to_show_says_so(monkeypatch):
    monkeypatch.setattr(display, "MAX_SHOWN", 10)
    monkeypatch.setattr(drawing, "MAX_DRAWN", 3)
    assert "20 more characters" in explained(sk.Spectrum(1), ["a", "b"], "ab " * 10).to_html()
    html = explained(sk.ShortestPath(), ["CCCC", nx.path_graph(5)], "CCCC").to_html()
    assert "4 atoms, not drawn" in html


ENTRY = {
    "kernel": MARKUP,
    "model": "svm",
    "parameter": "C",
    "value": 10.0,
    "score": 0.5,
    "scoring": "f1",
    "n_samples": 4,
}
EVALUATION = Evaluation(
    task="classification",
    samples=["right", "unsure", MARKUP, "right too"],
    y=np.array(["a", "a", "a", MARKUP]),
    predicted=np.array(["a", MARKUP, MARKUP, MARKUP]),
    confidence=np.array([1.0, 0.6, 0.9, 0.7]),
    folds=np.array([0, 1, 0, 1]),
    scores={"accuracy": 0.5, "roc_auc": None},
    spread={"accuracy": 0.125},
    baseline={"accuracy": 0.75, "roc_auc": None},
    recall={"a": 1 / 3, MARKUP: 1.0},
    leaderboards=[[ENTRY]],
    n_duplicates=2,
)


def test_a_classification_report():
    page = Page(render_report(EVALUATION, title=MARKUP, ids=["w", "x", MARKUP, "z"], skipped=[(7, "is empty.")]))
    for expected in [
        ["accuracy", "0.5", "± 0.12", "0.75"],
        ["a", "3", "33.3%"],
        [MARKUP, "svm", "C = 10", "0.5", "4"],
        ["7", "is empty."],
        [MARKUP, "1", "·"],
        ["a", "2", "1"],
    ]:
        assert expected in [row[: len(expected)] for row in page.rows]
    worst = [row[:5] for row in page.rows if len(row) > 4 and row[4].endswith("%")]
    assert worst == [[MARKUP, MARKUP, "a", MARKUP, "90%"], ["x", "unsure", "a", MARKUP, "60%"]]
    assert "2 of the scored samples had a duplicate" in page.text


@pytest.mark.parametrize(
    ("samples", "kind", "drawings"),
    [
        (["C", "CC", "CCO", "O"], "molecule", 3),
        (np.eye(4), None, 0),
        (pd.DataFrame({"g": [nx.path_graph(2)] * 4, "x": range(4), "c": list("abab")}), "table", 3),
    ],
)
def test_a_regression_report(samples, kind, drawings):
    changes = {"task": "regression", "samples": samples, "confidence": None, "recall": {}}
    evaluation = replace(EVALUATION, y=np.array([0.0, 1, 2, 3]), predicted=np.array([0.5, -1, 2, 4]), **changes)
    page = Page(render_report(evaluation, title="", ids="wxyz", kind=kind))
    assert [(row[0], row[-1]) for row in page.rows[-3:]] == [("x", "-2"), ("z", "+1"), ("w", "+0.5")]
    assert len(page.all("svg")) == 1 + drawings
    points = [(float(point["cx"]), float(point["cy"])) for point in page.all("circle")[:4]]
    assert np.argsort(points, axis=0).T.tolist() == [[0, 1, 2, 3], [3, 2, 0, 1]]


def test_charts_of_very_many_classes_or_points_stay_small():
    labels = np.arange(1000) % 500
    matrix = Page(charts.confusion_matrix(labels, labels))
    assert (len(matrix.rows), matrix.rows[-1][0], matrix.rows[-1][-1]) == (22, "480 others", "960")
    assert len(Page(charts.scatter(np.arange(20000.0), np.zeros(20000))).all("circle")) <= charts.MAX_POINTS + 100


@pytest.mark.parametrize("value", [0.0, -3.0, 1e-30, 1e30])
def test_a_constant_target_can_be_plotted(value):
    assert len(Page(charts.scatter(np.full(2, value), np.full(2, value))).all("circle")) == 2
