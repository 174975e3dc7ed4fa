"""Files that were changed and then given a right checksum. With NUMBA_BOUNDSCHECK=1 these also catch stray reads."""

import copy
import hashlib
import io
import os
import random
import tracemalloc
import warnings
import zipfile

import numpy as np
import pytest
from numpy.lib import format as npy

import structkern as sk
from structkern.io.model_archive import read_archive, write_archive
from tests.io.format_cases import CASES, FOLDER, outputs

ROUNDS = int(os.environ.get("STRUCTKERN_FUZZ_ROUNDS", "12"))
ODD_VALUES = [None, True, -1, 0, 1, 2, 10**6, 10**12, 2**64, 0.5, 1e308, "", "precomputed", "__class__", [], {}, [[]]]


def opened(name):
    with (FOLDER / f"{name}.model").open("rb") as file:
        document, arrays = read_archive(file)
    return document, list(arrays.values())


def forge(path, document, arrays):
    with path.open("w+b") as file:
        write_archive(file, document, arrays)
    return path


def slots(node):
    """Every (container, key) of a document."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from slots(node[key])


def change_array(array, rng):
    if array.size and array.dtype.kind in "if" and rng.random() < 0.4:
        array.flat[rng.randrange(array.size)] = rng.choice([-1, 0, 9, 2**31 - 1, -(2**31)])
        return array
    changes = [
        lambda: array[: len(array) // 2],
        lambda: array[..., :1],
        lambda: np.concatenate([array, array]),
        lambda: array[::-1],
        lambda: array.T,
        lambda: array[..., None],
        lambda: array.ravel(),
        lambda: np.ones(array.shape, rng.choice(["i1", "i8", "u8", "f4", "f8", "?", "U1"])),
        lambda: np.empty((rng.choice([8, 10**12]), 0)),
    ]
    return rng.choice(changes)() if array.ndim else array[None]


def change(document, arrays, rng):
    if arrays and rng.random() < 0.4:
        place = rng.randrange(len(arrays))
        arrays[place] = change_array(arrays[place], rng)
        return
    # Shallow slots are few, and matter most.
    fitted = document["model"].get("fitted")
    shallow = [(fitted, key) for key in fitted] if isinstance(fitted, dict) and rng.random() < 0.3 else []
    owner, key = rng.choice(shallow or list(slots(document["model"])))
    if (move := rng.random()) < 0.2:
        del owner[key]
    elif move < 0.6:
        owner[key] = copy.deepcopy(rng.choice(ODD_VALUES))
    else:
        others = list(slots(opened(rng.choice(list(CASES)))[0]))
        source, at = rng.choice([slot for slot in others if slot[1] == key] or others)
        owner[key] = source[at]


@pytest.mark.parametrize("name", CASES)
def test_a_forged_file_is_refused_or_stays_in_bounds(name, tmp_path):
    rng, refused = random.Random(name), 0
    outputs(sk.load_model(FOLDER / f"{name}.model"), CASES[name][1])  # compiles, which is not to be measured
    for _ in range(ROUNDS):
        document, arrays = opened(name)
        for _ in range(rng.randint(1, 2)):
            change(document, arrays, rng)
        path = forge(tmp_path / "model", document, arrays)
        tracemalloc.start()
        try:
            with warnings.catch_warnings(action="ignore"):
                refused += use(path, CASES[name][1])
            assert tracemalloc.get_traced_memory()[1] < 100e6
        finally:
            tracemalloc.stop()
    assert refused


def use(path, X):
    """Whether the file was refused. One that loads may hold nonsense, and fail as Python code does."""
    try:
        model = sk.load_model(path)
    except ValueError:
        return True
    try:
        outputs(model, X)
    except Exception as error:
        if isinstance(error, MemoryError) or str(error) == "index is out of bounds":
            raise
    return False


def edited(name, route, value):
    """The document and arrays of a committed file, with the value (or the array) at ``route`` replaced."""
    document, arrays = opened(name)
    *steps, key = (int(step) if step.isdigit() else step for step in route.split("/"))
    owner = document["model"]
    for step in steps:
        owner = owner[step]
    if callable(value):
        arrays[owner[key]["number"]] = value(arrays[owner[key]["number"]])
    else:
        owner[key] = value
    return document, arrays


@pytest.mark.parametrize(
    ("name", "route", "value", "message"),
    [
        ("svc", "name", "GridSearchCV", "names the class"),
        ("svc", "name", "save_model", "names the class"),
        ("svc", "fitted/predict", 1, "not a fitted attribute"),
        ("svc", "fitted/__class__", 1, "not a fitted attribute"),
        ("svc", "fitted/_basis", 1, "not a fitted attribute"),
        ("svc", "fitted/kernel_/spec", "Linear().fit([[1]])", "Cannot read the kernel"),
        ("svc", "parameters/C", -1, "C must be"),
        ("svc", "fitted/basis_/graphs/arcs", lambda arcs: arcs + 1, "out of range"),
        ("svc", "fitted/basis_/graphs/arcs", lambda arcs: arcs - 1, "out of range"),
        ("svc", "fitted/basis_/graphs/graph_of_node", lambda owners: owners + 10**9, "out of range"),
        ("svc", "fitted/basis_/graphs/node_labels/label/codes", lambda codes: codes[1:], "damaged"),
        ("svc", "fitted/basis_/graphs/arc_labels/label/codes", lambda codes: codes + 99, "out of range"),
        ("svc", "fitted/dual_coef_", lambda coefficients: coefficients[:, 1:], "dual_coef_"),
        ("svc", "fitted/intercept_", lambda intercepts: intercepts * np.nan, "intercept_"),
        ("svc-pairs", "fitted/classes_", lambda _: np.arange(1000), "classes_"),
        ("svr", "fitted/basis_/items", ["C"], "differ in number"),
        ("ridge", "fitted/basis_/columns/2", lambda column: column[1:], "differ in length"),
        ("ridge", "fitted/kernel_/fitted/children_", [], "children_"),
        ("ridge-precomputed", "fitted/posterior_/gram", lambda gram: gram[:2, :2], "gram"),
        ("ridge-precomputed", "fitted/basis_index_", lambda index: index + 1, "basis_index_"),
        ("ridge-classifier", "fitted/basis_", ["one"], "basis_"),
        ("nadaraya-watson", "fitted/sample_weight_", lambda weights: weights[1:], "sample_weight_"),
        ("nadaraya-watson", "fitted/targets_", lambda _: np.empty((10**12, 0)), "without their values"),
        ("spectrum-tfidf", "fitted/idf_", lambda weights: weights[1:], "idf_"),
        ("spectrum-tfidf", "fitted/basis_", {"$": "objects", "shape": [10**9, 0], "items": []}, "without its values"),
        ("random-walk", "fitted/basis_/1/neighbours/0", [5], "out of range"),
        ("shortest-path", "fitted/basis_/1/columns", lambda columns: columns + 2, "out of range"),
        ("shortest-path", "fitted/basis_/3/offsets", lambda offsets: offsets[[0, 3, 2, 1, 4]], "out of order"),
        ("weisfeiler-lehman", "fitted/basis_/0/bonds/0/0", 3, "out of range"),
        ("weisfeiler-lehman", "fitted/basis_/0/atoms/0/0", 200, "out of range"),
    ],
)
def test_each_kind_of_forgery_is_refused_on_loading(name, route, value, message, tmp_path):
    with pytest.raises(ValueError, match=f"Cannot load the model file.*{message}"):
        sk.load_model(forge(tmp_path / "model", *edited(name, route, value)))


def test_an_array_cannot_be_used_twice(tmp_path):
    document, arrays = opened("vectors")
    document["note"] = {"again": document["model"]["fitted"]["basis_"]}
    with pytest.raises(ValueError, match="damaged"):
        sk.load_model(forge(tmp_path / "model", document, arrays))


def header(descr, shape):
    npy.write_array_header_1_0(stream := io.BytesIO(), {"descr": descr, "fortran_order": False, "shape": shape})
    return stream.getvalue() + bytes(8)


@pytest.mark.parametrize(
    ("member", "content", "message"),
    [
        ("0.npy", header("|O", (1,)), "array of object"),
        ("0.npy", header("<f8", (10**12,)), "damaged"),
        ("0.npy", header("<U0", (10**12,)), "damaged"),
        ("model.json", b"[" * 10**6, "damaged"),
        ("model.json", b'{"format":1,"model":' + b"[" * 200 + b"]" * 200 + b"}", "nested more than 100"),
        ("model.json", b'{"format":1,"model":7,"note":{}}', "no kernel or estimator"),
    ],
    ids=range(6),
)
def test_forged_members(member, content, message, tmp_path):
    with zipfile.ZipFile(FOLDER / "vectors.model") as source, zipfile.ZipFile(stream := io.BytesIO(), "w") as target:
        for name in source.namelist():
            target.writestr(name, content if name == member else source.read(name))
        target.comment = bytes(64)
    signed = stream.getvalue()[:-64]
    (tmp_path / "model").write_bytes(signed + hashlib.sha256(signed).hexdigest().encode())
    with pytest.raises(ValueError, match=message):
        sk.load_model(tmp_path / "model")
