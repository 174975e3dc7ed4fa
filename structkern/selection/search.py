"""Choosing a kernel, a model and its regularisation with few fits.

Every kernel is first screened on a subsample, with one model. Only the best go on to the final round, which has
as many samples as the budget lets several Grams be held for. In place of a grid, each pair climbs its model's
ladder from where the last one ended: by long strides, and for the winner by short ones.
"""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import clone

from structkern.arrays import Floats, Ints, Samples
from structkern.engine.config import get_config
from structkern.engine.progress import track
from structkern.engine.threads import run_tasks
from structkern.kernels.base import Kernel
from structkern.kernels.vector.radial import RadialKernel
from structkern.samples.collection import take
from structkern.selection.candidates import rounded
from structkern.selection.grams import SharedGrams, name_of, positions_in
from structkern.selection.judging import Judge, Verdict
from structkern.selection.models import LocalAverage, Model, Ridge, Targets, held_out
from structkern.selection.result import Entry
from structkern.selection.splits import Split, restricted, subsample
from structkern.solvers.ridge import handicap

#: Samples in the screening, and the least and most in the final round.
SCREENING_SIZE = 1500
FINAL_SIZES = 200, 8000
#: Kernels that go on from the screening, besides the first.
FINALISTS = 2


@dataclass(frozen=True, eq=False)
class Trial:
    """A kernel and a model at one step of its ladder, cross-validated on ``n_samples``."""

    kernel: Kernel
    model: Model
    step: int
    value: float
    verdict: Verdict
    n_samples: int

    @property
    def rank(self) -> tuple[float, ...]:
        """Higher is better. Ties go by the loss, and a difference that is only rounding is no difference."""
        return self.n_samples, float(f"{self.verdict.score:.9g}"), -float(f"{self.verdict.loss:.4g}")


def share(grams: SharedGrams, kernel: Kernel, model: Model, train: Ints, rows: Ints) -> tuple[Kernel, Samples]:
    """``grams.share``, but where the bandwidth is tuned it is the kernel beneath the distances that is shared."""
    if not (isinstance(model, LocalAverage) and isinstance(kernel, RadialKernel)):
        return grams.share(kernel, train, rows)
    if kernel.over is None:
        return kernel, take(grams.X, rows)
    over, samples = grams.share(kernel.over, train, rows)
    return clone(kernel).set_params(over=over), samples


@dataclass(frozen=True)
class Round:
    """Cross-validation on the samples ``grams.X[rows]``, to which ``targets`` and ``splits`` refer."""

    grams: SharedGrams
    rows: Ints
    targets: Targets
    splits: list[Split]
    judge: Judge
    n_landmarks: int | None
    seed: int
    _tried: dict[Any, Trial] = field(init=False, default_factory=dict)

    def among(self, kept: Ints) -> "Round":
        splits = restricted(self.splits, kept)
        return replace(self, rows=self.rows[kept], targets=self.targets.take(kept), splits=splits)

    def reduced(self, size: int) -> "Round":
        """The same on a subsample, unless that would leave nothing to score."""
        if len(self.rows) <= size:
            return self
        strata = np.zeros(len(self.rows), int) if self.targets.classes is None else self.targets.values
        smaller = self.among(subsample(strata, size, self.seed))
        return smaller if smaller.splits else self

    def climb(self, kernel: Kernel, model: Model, start: int, stride: int) -> Trial:
        """The step reached from ``start`` by strides that each improve on the last; with none, ``start``."""
        stand_in, samples = share(self.grams, kernel, model, self.rows, self.rows)
        with positions_in(self.rows):
            unit = model.unit(stand_in, samples, self.targets)

        def at(step: int) -> Trial:
            if (key := (id(kernel), model.name, step)) not in self._tried:
                value = rounded(unit * model.ratio**step)
                verdict = self._cross_validate(stand_in, samples, model, value)
                self._tried[key] = Trial(kernel, model, step, value, verdict, len(self.rows))
            return self._tried[key]

        best = at(start)
        for move in (stride, -stride) if stride else ():
            while best.step + move in model.steps and self._improves(at(best.step + move), best):
                best = at(best.step + move)
        return best

    def _improves(self, new: Trial, old: Trial) -> bool:
        """A step that barely changes the loss is on a plateau, whose far end is only slower and less stable."""
        change = abs(math.log((new.verdict.loss or 1e-300) / (old.verdict.loss or 1e-300)))
        if isinstance(new.model, Ridge) and self.targets.classes is None:
            # Here it would also spoil the deviations, so the climb leaves a plateau by its large alphas.
            flat = change < abs(math.log(handicap(new.value / old.value)))
            return new.value > old.value if flat else new.rank > old.rank
        return change > 1e-3 and new.rank > old.rank

    def _cross_validate(self, kernel: Kernel, samples: Samples, model: Model, value: float) -> Verdict:
        n = len(self.rows)
        # Many landmarks cost more than the exact solution, and come close to it.
        landmarks = self.n_landmarks if self.n_landmarks and 4 * self.n_landmarks < n else None

        def fold(split: Split) -> Floats:
            estimator = model.build(kernel, value, self.targets, n_landmarks=landmarks, random_state=self.seed)
            return held_out(estimator, samples, self.targets, *split)

        # A step too far may not converge. It then scores badly, which is all that needs saying.
        with warnings.catch_warnings(action="ignore"):
            outputs = np.concatenate(run_tasks(fold, self.splits, cost=50 * n * n, label="Folds"))
            scored = self.targets.take(np.concatenate([test for _, test in self.splits]))
            return self.judge(outputs, scored, has_intercept=not isinstance(model, LocalAverage))

    def entry(self, trial: Trial) -> Entry:
        estimator = trial.model.build(trial.kernel, trial.value, self.targets)
        return Entry(
            kernel=name_of(estimator.kernel),
            model=trial.model.name,
            parameter=trial.model.parameter,
            value=trial.value,
            score=trial.verdict.score,
            scoring=self.judge.name,
            n_samples=trial.n_samples,
        )


def _ranked(trials: Sequence[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda trial: trial.rank, reverse=True)


def _screen(screening: Round, kernels: Sequence[Kernel], models: Sequence[Model]) -> tuple[list[Trial], list[Trial]]:
    """The trials that go on, and those that are dropped."""
    trials: list[Trial] = []
    with track("Screening kernels", len(kernels) + len(models) - 1) as advance:
        for kernel in kernels:
            start = _ranked(trials)[0].step if trials else models[0].first_step
            trials.append(screening.climb(kernel, models[0], start, stride=2))
            advance()
        best, *_ = kept = [*_ranked(trials)[:FINALISTS], trials[0]]
        for model in models[1:]:
            trials.append(rival := screening.climb(best.kernel, model, model.first_step, stride=2))
            # A finalist is costly, and a small sample's score is noisy, so the loss must agree.
            if rival.rank > best.rank and rival.verdict.loss <= best.verdict.loss:
                kept.append(rival)
            advance()
    return [trial for trial in trials if trial in kept], [trial for trial in trials if trial not in kept]


def search(everything: Round, kernels: Sequence[Kernel], models: Sequence[Model]) -> list[Trial]:
    """The best trial of each pair that was tried, best first. Kernels are screened with the first model."""
    final = everything.reduced(int(np.clip((get_config().memory / 64) ** 0.5, *FINAL_SIZES)))
    finalists, dropped = _screen(final.reduced(SCREENING_SIZE), kernels, models)
    finished = []
    with track("Tuning the best", len(finalists) + 1) as advance:
        for trial in finalists:
            finished.append(final.climb(trial.kernel, trial.model, trial.step, stride=2 * (trial.model is models[0])))
            advance()
        winner, *others = _ranked(finished)
        winner = final.climb(winner.kernel, winner.model, winner.step, stride=1)
    return _ranked([winner, *others, *dropped])
