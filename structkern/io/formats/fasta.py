"""FASTA. The fields of a header are columns, so that one of them can be the target."""

import io
import re

from structkern.errors import InputError
from structkern.extras import require
from structkern.io.sheet import Hints, Sheet
from structkern.io.source import Source

#: Headers with more words than this, or with uneven numbers of them, are an id and a description.
_MOST_FIELDS = 10


def read_fasta(source: Source, hints: Hints) -> Sheet:
    fasta = require("Bio.SeqIO.FastaIO", extra="bio", purpose="Reading FASTA files")
    lines = {number: line.strip() for number, line in source.lines().items() if line.lstrip()[0] not in ";#"}
    rows = [number for number, line in lines.items() if line.startswith(">")]
    if lines and rows[:1] != [min(lines)]:
        raise InputError(f"Line {min(lines)} comes before any header; a FASTA record starts with '>'.")
    entries = list(fasta.SimpleFastaParser(io.StringIO("\n".join(lines.values()))))
    headers = _header_columns([header.strip() for header, _ in entries])
    records = [fields | {"sequence": sequence} for fields, (_, sequence) in zip(headers, entries, strict=True)]
    return Sheet.of_records(records, rows, named=False, x={"sequence": "sequence"})


def _header_columns(headers: list[str]) -> list[dict[str, str]]:
    """``id|label``, ``id label`` and ``id label=1`` give columns "0" and "1", or "0" and "label"."""
    words = [re.split(r"[\s|]+", header) for header in headers]
    plain = [[word for word in row if "=" not in word] for row in words]
    if len(set(map(len, plain))) > 1 or any(len(row) > _MOST_FIELDS for row in plain):
        plain = [header.split(None, 1) for header in headers]
    return [
        {str(position): word for position, word in enumerate(fields)}
        | dict(word.split("=", 1) for word in row if "=" in word)
        for fields, row in zip(plain, words, strict=True)
    ]
