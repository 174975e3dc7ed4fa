"""What a column holds, judged by its name and a spread of its cells."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from statistics import median

from structkern.io.columns.numbers import is_blank, is_number
from structkern.io.sheet import folded

#: Names that people give to columns of each kind.
SAMPLE_NAMES = {
    "molecule": re.compile(r"(.* )?(canonical|isomeric)?smiles( .*)?|smi"),
    "sequence": re.compile(r"(.* )?(sequence|seq)s?|dna|rna|protein|peptide"),
    "tree": re.compile(r"(.* )?(tree|parse)s?"),
    "text": re.compile(r"(.* )?(text|message|sentence|document|review|comment|content|body|tweet|question)s?"),
}
#: These two are in order of preference.
TARGET_NAMES = (re.compile(r"labels?|target|class"), re.compile("y"))
ID_NAMES = (
    re.compile(r"(.* )?(id|identifier)|accession"),
    re.compile(r"name|(file|compound|molecule|sample) ?name|file|path"),
    re.compile(r"#|no\.?|nr\.?|num|index|idx|row|unnamed: 0"),
)
_NAMES = (*SAMPLE_NAMES.values(), *TARGET_NAMES, *ID_NAMES)

_ATOM = r"Cl|Br|[BCNOPSFIbcnops*]|\[[^\[\]\s]{1,20}\]"
_SMILES = re.compile(rf"(?:{_ATOM})(?:{_ATOM}|[-=#$:/\\().%0-9])*+(?:\s+\|.*\|)?")
_NUCLEOTIDES = re.compile(r"[ACGTUN]{4}[ACGTUNRYSWKMBDHV-]*|[ACGTUNRYSWKMBDHV-]{20,}", re.IGNORECASE)
_RESIDUES = re.compile(r"[ACDEFGHIKLMNPQRSTVWYX]{7,}|[A-Z*-]{30,}|[a-z*-]{30,}")
#: A run of letters between spaces, or two characters of a script that is written without spaces.
_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{2}|[^\W\d][^\s\u0e00-\u0eff\u3040-\u9fff]*")


def is_smiles(cell: str) -> bool:
    """By its spelling alone, so that choosing a column needs no RDKit."""
    if not _SMILES.fullmatch(cell):
        return False
    rings = Counter(re.findall(r"%\d\d|\d", re.sub(r"\[.*?\]", "", cell.split()[0])))
    return all(count % 2 == 0 for count in rings.values())


def is_sequence(cell: str) -> bool:
    return bool(_NUCLEOTIDES.fullmatch(cell) or _RESIDUES.fullmatch(cell))


def is_tree(cell: str) -> bool:
    return cell.startswith("(") and cell.endswith(")") and cell.count("(") == cell.count(")") and " " in cell


#: For the kinds that one cell can show.
SPELLING: dict[str, Callable[[str], bool]] = {
    "vector": is_number,
    "molecule": is_smiles,
    "sequence": is_sequence,
    "tree": is_tree,
}


def count_words(cell: str) -> int:
    return len(_WORD.findall(cell[:500]))


def is_usual_name(name: str, patterns: Iterable[re.Pattern[str]] = _NAMES) -> bool:
    """Whether a cell is a usual name for a column. "Text" is, but not "got your text"."""
    return " " not in name.strip() and len(name) < 40 and any(pattern.fullmatch(folded(name)) for pattern in patterns)


def kind_of_cells(cells: Sequence[str], name: str = "") -> str:
    """A kind of sample ("vector" for numbers), "category", "word" for short strings that seldom repeat, or "empty"."""
    filled = [text for cell in cells if (text := cell.strip())]
    distinct = list(dict.fromkeys(filled))
    if not distinct:
        return "empty"
    values = [value for value in distinct[:: len(distinct) // 200 + 1] if not is_blank(value)] or distinct
    repeats = 2 * len(distinct) <= len(filled)
    called = next((kind for kind, pattern in SAMPLE_NAMES.items() if pattern.fullmatch(folded(name[:100]))), None)

    def mostly(kind: str) -> bool:
        return sum(map(SPELLING[kind], values)) >= (0.3 if kind == called else 0.75) * len(values)

    # A few labels can spell a molecule ("P", "N") or a protein ("ACTIVE", "INACTIVE") by chance.
    length = median(map(len, values))
    if mostly("vector"):
        return "vector"
    if mostly("molecule") and (called == "molecule" or (length >= 3 and any("C" in v or "cc" in v for v in values))):
        return "molecule"
    if mostly("sequence") and (called == "sequence" or length >= 15 or len(distinct) > 10):
        return "sequence"
    if mostly("tree"):
        return "tree"
    if called == "text" or median(map(count_words, values)) >= (5 if repeats else 3):
        return "text"
    return "category" if repeats else "word"
