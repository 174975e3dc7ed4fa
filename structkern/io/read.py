"""Reading a data file: its format gives a sheet, columns are chosen from that, and they make the dataset."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from structkern.errors import InputError, TooLargeError
from structkern.io.columns.assembly import assemble
from structkern.io.columns.choice import Chooser
from structkern.io.dataset import KINDS, Dataset, Layout, Reading
from structkern.io.formats.delimited import read_delimited
from structkern.io.formats.fasta import read_fasta
from structkern.io.formats.fasttext import is_fasttext, read_fasttext
from structkern.io.formats.folders import read_folders
from structkern.io.formats.graphml import read_graphml
from structkern.io.formats.libsvm import is_libsvm, read_libsvm
from structkern.io.formats.molecules import read_sdf, read_smiles
from structkern.io.formats.tables import read_excel, read_json, read_parquet
from structkern.io.formats.tu import is_tu, read_tu
from structkern.io.sheet import Hints, Sheet, folded, listed
from structkern.io.source import Source, open_file, open_folder, open_zip

Name = str | int
Reader = Callable[[Source, Hints], Sheet]

_SUFFIXES: dict[Reader, tuple[str, ...]] = {
    read_excel: (".xlsx", ".xlsm"),
    read_parquet: (".parquet", ".pq"),
    read_json: (".jsonl", ".ndjson", ".json"),
    read_fasta: (".fasta", ".fa", ".fas", ".fna", ".faa"),
    read_smiles: (".smi", ".smiles", ".ism", ".cxsmiles"),
    read_sdf: (".sdf", ".sd", ".mol"),
    read_graphml: (".graphml",),
    read_libsvm: (".libsvm", ".svm", ".svmlight"),
}


def read_dataset(
    path: str | os.PathLike[str],
    x: Name | Iterable[Name] | None = None,
    y: Name | None = None,
    kind: str | None = None,
    encoding: str | None = None,
) -> Dataset:
    """Read samples and targets from a file, a folder or a zip.

    The formats are delimited text, Excel, Parquet, JSON Lines, fastText, FASTA, SMILES, SDF, GraphML and LIBSVM,
    each also gzipped; a TU folder; and a folder for each class. Rows that cannot be used are listed in ``skipped``.

    Args:
        path: The file or folder.
        x: The sample column or columns, by name or by position from 0. Needed only where the file is ambiguous.
        y: The target column, likewise.
        kind: What the samples are, if not what they look like: ``"text"``, ``"sequence"``, ``"graph"``,
            ``"molecule"``, ``"tree"``, ``"vector"`` or ``"table"``.
        encoding: The encoding of the text, if it is not UTF-8.

    Examples:
        >>> import pathlib, tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     path = pathlib.Path(folder, "messages.csv")
        ...     _ = path.write_text("label,text\\nham,See you soon\\nspam,Win cash now\\n,Who is this?\\n")
        ...     data = read_dataset(path)
        >>> list(data.X), list(data.y)
        (['See you soon', 'Win cash now'], ['ham', 'spam'])
        >>> data.skipped
        [Skipped(row=4, reason="has no value in column 'label'.")]
    """
    return read_file(path, x, y, kind, encoding).dataset


def read_file(
    path: str | os.PathLike[str],
    x: Name | Iterable[Name] | None = None,
    y: Name | None = None,
    kind: str | None = None,
    encoding: str | None = None,
    *,
    group: Name | None = None,
    like: Layout | None = None,
    target: bool = True,
) -> Reading:
    """``read_dataset`` for the command line.

    ``like`` is the layout of the training file, whose columns are looked for. With ``target=False`` the file is
    one to predict: no target is read, and it is no error if every row is skipped.
    """
    if kind is not None and kind not in KINDS:
        raise InputError(f"kind must be one of {listed(KINDS)}; got {kind!r}.")
    if isinstance(y, list | tuple):
        raise InputError(f"y is the name or position of one column; got {y!r}.")
    xs = [] if x is None else list(x) if isinstance(x, Iterable) and not isinstance(x, str) else [x]
    expected = [*xs, y, group, *((*like.x, like.y) if like else ())]
    names = frozenset(folded(name) for name in expected if isinstance(name, str) and not name.isdecimal())
    try:
        sheet = _read_sheet(Path(path).expanduser(), encoding, Hints(names, like, target))
        if not sheet.rows:
            raise InputError("There are no samples in it.")
        if not sheet.columns and sheet.faults and sheet.samples is None:
            raise InputError(f"No row can be used. Row {sheet.rows[0]} {sheet.faults.get(0, 'is empty.')}")
        reading = assemble(sheet, Chooser(sheet).choose(xs, y, group, kind, like, target), like)
        if target and not len(reading.dataset):
            raise InputError("No row can be used. Row {} {}".format(*reading.dataset.skipped[0]))
    except (InputError, TooLargeError) as error:
        raise type(error)(f"{path}: {error}") from None
    return reading


def _read_sheet(path: Path, encoding: str | None, hints: Hints) -> Sheet:
    if path.is_dir():
        files = open_folder(path, encoding)
    else:
        source = open_file(path, encoding)
        if source.suffix != ".zip":
            return _reader_for(source, hints)(source, hints)
        files = open_zip(source)
        data = [file for file in files if not file.name.name.lower().startswith(("readme", "license"))]
        if len(data) == 1:
            return _reader_for(data[0], hints)(data[0], hints)
    return read_tu(files) if is_tu(files) else read_folders(files)


def _reader_for(source: Source, hints: Hints) -> Reader:
    """By the suffix, and for the formats that often have none of their own, by the first lines."""
    for reader, suffixes in _SUFFIXES.items():
        if source.suffix in suffixes:
            return reader
    if source.suffix in (".xls", ".ods", ".numbers") or source.data.startswith(b"PK\x03\x04"):
        raise InputError("This format is not read. Save a spreadsheet as .xlsx or CSV, and name an archive .zip.")
    lines = [line for line in source.text()[:100_000].split("\n") if line.strip()][:50]
    if not lines:
        return read_delimited
    if is_fasttext(lines):
        return read_fasttext
    if source.suffix not in (".csv", ".tsv"):
        if lines[0].startswith('{"'):
            return read_json
        if not hints.expects_text and lines[0].startswith(">") and "".join(lines[1:2]).strip().isalpha():
            return read_fasta
        if not hints.expects_text and is_libsvm(lines):
            return read_libsvm
    return read_delimited
