"""Which columns are the samples, the target and the ids. Where a person would have to ask, so does this."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from structkern.errors import InputError
from structkern.io.columns.contents import ID_NAMES, TARGET_NAMES, kind_of_cells
from structkern.io.dataset import Layout
from structkern.io.sheet import Sheet, folded, listed, option_name

_STRUCTURED = ("molecule", "sequence", "tree")
_STRINGS = (*_STRUCTURED, "text")
_CAMEL_ID = re.compile(r"[a-z](Id|ID)$")


@dataclass(frozen=True)
class Choice:
    kind: str
    x: dict[str, str]
    y: str | None
    id: str | None
    group: str | None


def _called(patterns: Iterable[re.Pattern[str]], names: Sequence[str]) -> list[str]:
    """The names that match the first pattern that any of them matches."""
    return next(filter(None, ([n for n in names if pattern.fullmatch(folded(n[:100]))] for pattern in patterns)), [])


def _sole(candidates: Sequence[str], role: str, option: str) -> str:
    if len(candidates) > 1:
        raise InputError(
            f"More than one column could be the {role}: {listed(candidates)}. Choose with {option_name(option)}."
        )
    return candidates[0]


class Chooser:
    """Hands out the columns of a sheet, each to at most one role. ``free`` has those that are still to be had."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.kinds = {name: kind_of_cells(cells, name) for name, cells in sheet.columns.items()} | sheet.x
        self.free = [name for name in sheet.columns if self.kinds[name] != "empty" and name not in sheet.x]
        self.id_like = {name for name in self.free if self._is_id(name)}

    def choose(
        self,
        x: Sequence[str | int],
        y: str | int | None,
        group: str | int | None,
        kind: str | None,
        like: Layout | None,
        target: bool,
    ) -> Choice:
        names = self._given_samples(x)
        y_name = None if y is None else self.sheet.column(y, "y")
        group_name = None if group is None else self.sheet.column(group, "group")
        if y_name in names:
            raise InputError(f"Column {y_name!r} cannot be both a sample (x) and the target (y).")
        if y_name is None and like is not None and like.y is not None and self.sheet.named:
            y_name = self.sheet.find(like.y)
        self._take(*names, y_name, group_name)

        kind = kind or (like.kind if like else None)
        names = names or (self._samples_like(like) if like else self._strings(kind, y_name is not None or not target))
        self._take(*names)
        if target and y_name is None:
            y_name = self._target(bool(names), like)
            self._take(y_name)
        names = names or self._features()
        self._take(*names)
        kinds = self._sample_kinds(names, kind, like)
        if kind is None:
            kind = next(iter(kinds.values())) if len(kinds) == 1 or set(kinds.values()) == {"vector"} else "table"
        return Choice(kind, kinds, y_name if target else None, self._id(), group_name)

    def _take(self, *names: str | None) -> None:
        taken = set(names)
        self.free = [name for name in self.free if name not in taken]

    def _free(self, *kinds: str) -> list[str]:
        return [name for name in self.free if self.kinds[name] in kinds and name not in self.id_like]

    def _is_id(self, name: str) -> bool:
        if self.sheet.named:
            return self.kinds[name] not in _STRUCTURED and bool(_called(ID_NAMES, [name]) or _CAMEL_ID.search(name))
        # Without names, a first column that counts the rows is an id, unless it is the x of a curve.
        if name != self.free[0] or [self.kinds[other] for other in self.free] == ["vector"] * 2:
            return False
        cells = [cell.strip() for cell in self.sheet.columns[name]]
        return len(cells) > 9 and any(cells == [str(i + start) for i in range(len(cells))] for start in (0, 1))

    def _given_samples(self, x: Sequence[str | int]) -> list[str]:
        if self.sheet.samples is not None and x and list(x) != list(self.sheet.x):
            raise InputError(f"This format has no sample columns to choose from; leave out {option_name('x')}.")
        if self.sheet.samples is not None or not x:
            return list(self.sheet.x)
        return list(dict.fromkeys(self.sheet.column(name, "x") for name in x))

    def _string_candidates(self, kind: str | None, has_target: bool) -> list[str]:
        targets = _called(TARGET_NAMES, self.free)
        for kinds in ([kind] if kind else _STRUCTURED, ["text"]):
            if found := [name for name in self._free(*kinds) if name not in targets and not self._is_remark(name)]:
                return found
        # Names, words or addresses are the samples only where nothing else could be.
        others, needed = [name for name in self.free if name not in self.id_like], 1 if has_target else 2
        numeric = set(self._free("vector")) - set(targets) and not self._free("word")
        if kind is None and (len(others) > needed or (len(others) == needed and numeric)):
            return []
        pool = others if len(others) >= needed else self.free
        short = [name for name in pool if self.kinds[name] != "vector" and name not in targets]
        return sorted(short, key=lambda n: (self.kinds[n] != "category", fmean(map(len, self.sheet.columns[n]))))[-1:]

    def _strings(self, kind: str | None, has_target: bool) -> list[str]:
        """The column of molecules, sequences, trees or text, if there is one."""
        candidates = self._string_candidates(kind, has_target) if kind is None or kind in _STRINGS else []
        if not candidates and kind in _STRINGS:
            candidates = self.free
        return [_sole(candidates, "samples", "x")] if candidates else []

    def _samples_like(self, like: Layout) -> list[str]:
        """By name; failing that, one column by its kind, and several by their order if either file has no header."""
        found = [name for wanted in like.x if (name := self.sheet.find(wanted)) is not None]
        complete = len(found) == len(like.x)
        if like.kind in _STRINGS and not (complete and self.sheet.named):
            candidates = self._string_candidates(like.kind, True) or self.free
            if candidates:
                return found if complete and found[0] in candidates else [_sole(candidates, "samples", "x")]
        if complete:
            return found
        if not self.sheet.named or all(name.isdecimal() for name in like.x):
            for names in (self.free, [name for name in self.free if name not in self.id_like]):
                if len(names) == len(like.x):
                    return names
        raise InputError(
            f"This file lacks the training data's {listed(n for n in like.x if self.sheet.find(n) is None)}; it "
            f"has {listed(self.sheet.columns)}. Name its sample columns, in order, with {option_name('x')}."
        )

    def _target(self, beside_samples: bool, like: Layout | None) -> str | None:
        if called := _called(TARGET_NAMES, self.free):
            return _sole(called, "target", "y")
        candidates = self._informative(self._free("vector", "category"))
        if like is not None and like.y is not None:
            if like.y in self._free("vector", "category", "word"):
                return like.y
            if self.sheet.named and not like.y.isdecimal():
                return self.sheet.column(like.y, "y")
        if beside_samples:
            candidates = candidates or [name for name in self.free if self._could_be_labels(name)]
        elif len(candidates) < 2:
            return None
        else:
            classes = [name for name in candidates if self._has_few_values(name)]
            if classes in (candidates[:1], candidates[-1:]) and (len(candidates) > 2 or self._free("category")):
                return classes[0]
            if len(candidates) == 2:
                return candidates[1]
        return _sole(candidates, "target", "y") if candidates else None

    def _informative(self, names: list[str]) -> list[str]:
        return [name for name in names if not self._is_remark(name)] or names

    def _is_remark(self, name: str) -> bool:
        """A note on a few rows, or the same word on all."""
        cells = [cell for cell in self.sheet.columns[name] if cell]
        if self.kinds[name] == "category":
            return len(set(cells)) == 1
        return self.kinds[name] == "text" and 2 * len(cells) < len(self.sheet.rows)

    def _has_few_values(self, name: str) -> bool:
        cells = self.sheet.columns[name]
        return self.kinds[name] == "category" or len(set(cells)) <= min(10, len(cells) / 4)

    def _could_be_labels(self, name: str) -> bool:
        """Rare classes and tiny files repeat too little to show a category."""
        cells = self.sheet.columns[name]
        if name in self.id_like:
            return 2 * len(set(cells)) <= len(cells)
        return self.kinds[name] in ("word", "text") and (len(set(cells)) <= 0.9 * len(cells) or len(cells) < 4)

    def _features(self) -> list[str]:
        if names := self._informative(self._free("vector", "category", *_STRINGS)):
            return names
        raise InputError(
            f"No column is left for the samples among {listed(self.sheet.columns)}. Name one with {option_name('x')}."
        )

    def _sample_kinds(self, names: list[str], kind: str | None, like: Layout | None) -> dict[str, str]:
        kinds = {name: self.kinds[name] for name in names}
        ready = set(kinds.values()) if self.sheet.samples is not None else set()
        if kind is not None and ready != {kind} and (ready or kind == "graph"):
            raise InputError(f"This file holds no {kind} samples, but {' and '.join(ready) or 'columns of'} data.")
        if like is not None and kind == like.kind:
            if len(names) != len(like.x):
                raise InputError(f"The training data had {len(like.x)} sample column(s), not {len(names)}.")
            return dict(zip(names, like.x.values(), strict=True))
        if kind in _STRINGS and len(names) > 1:
            raise InputError(f"Samples of kind {kind!r} take one column; for {listed(names)} use kind 'table'.")
        if kind not in (None, "table"):
            return dict.fromkeys(names, kind)
        strings = ("word", "empty", "category") if kind is None and len(names) == 1 else ("word", "empty")
        return {name: "text" if found in strings else found for name, found in kinds.items()}

    def _id(self) -> str | None:
        candidates = _called(ID_NAMES, self.free) or [name for name in self.free if name in self.id_like]
        return next(iter(candidates + [name for name in self._free("word") if all(self.sheet.columns[name])]), None)
