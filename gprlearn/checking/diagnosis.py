"""Find the known mistakes that reproduce a student's numbers, and invent none.

Each step that does not follow from the student's earlier values needs an explanation. The mistakes
that could reach that step are tried singly and then in pairs, on top of those found so far. With
enough candidates one will land near a stray number by luck, so a match counts only if luck is an
unlikely reason for it.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, combinations, product
from typing import NamedTuple

import numpy as np

from ..inputs import Array
from ..worked.rounding import half_unit, rounded
from ..worked.steps import Calculation
from .answers import decimals_in
from .mistakes import LESSONS, ROUNDED, Mistake, methods_for, possible_in
from .verdicts import Student, Verdict, apart

LUCK = {1: 0.05, 2: 0.01}  # the chance of a coincidence that is put up with, for one and for two
# It takes so much more evidence to name a mistake that the student avoided in another step, or
# rounding that left no trace in the digits.
FAR_FETCHED = 100.0
NEAR = {1: 0.7, 2: 0.3}  # the most of an error that a candidate may leave, and still be tried
AS_GOOD = 100  # explanations whose chances are within this factor cannot be told apart
FEWEST_DECIMALS = 2  # with fewer, the allowance for rounding would let any guess through
KERNEL_MATRICES = ("Ky", "K_star", "K_star_star")


class Finding(NamedTuple):
    """Where a mistake first shows, and each set of ids that gives the same numbers there."""

    step: str
    alternatives: list[tuple[str, ...]]


class _Trial(NamedTuple):
    added: tuple[Mistake, ...]
    reproduced: set[str]
    chance: float


def diagnose(student: Student, verdicts: Mapping[str, Verdict]) -> list[Finding]:
    """Return what went wrong, in the order of the work."""
    verdicts = {step: verdicts[step] for step in student.own}  # made-up values show nothing
    unexplained = [
        step
        for step, verdict in verdicts.items()
        if verdict.slipped.any() and not student.could_be_rounding(step)
    ]
    if not unexplained:
        return []
    search = _Search(student, verdicts, unexplained)
    findings: list[Finding] = []
    while unexplained:
        step = unexplained[0]
        # Right, but for the few decimals that it shows? A wrong kernel's zeros can look like that.
        cut_short = search.reproduces(student, step)
        best = search.explanations(step) if step in KERNEL_MATRICES or not cut_short else []
        if cut_short:
            best = [t for t in best if t.reproduced >= verdicts.keys() & set(KERNEL_MATRICES)]
        if best:
            ids = (tuple(_in_order(mistake.id for mistake in trial.added)) for trial in best)
            findings.append(Finding(step, sorted(set(ids), key=lambda ids: _position(ids[0]))))
            search.assumed += best[0].added
            unexplained[:] = [later for later in unexplained if later not in best[0].reproduced]
        elif cut_short or search.fits_fewer_decimals(step):
            findings.append(Finding(step, [(ROUNDED,)]))
        unexplained[:] = [later for later in unexplained if later != step]
    return [
        f for i, f in enumerate(findings) if f[1] not in [earlier[1] for earlier in findings[:i]]
    ]


def ids_in(findings: Iterable[Finding]) -> list[str]:
    """Return every id that was found, once."""
    return list(dict.fromkeys(i for f in findings for ids in f.alternatives for i in ids))


class _Search:
    def __init__(
        self, student: Student, verdicts: Mapping[str, Verdict], unexplained: list[str]
    ) -> None:
        self.student, self.verdicts, self.unexplained = student, verdicts, unexplained
        self.known = possible_in(student.record.problem)
        self.assumed: tuple[Mistake, ...] = ()
        self.sound = [step for step in verdicts if step not in unexplained]
        self.last_place = {step: self._last_place(step) for step in verdicts}
        self.errors = {step: self._distance((), step) for step in unexplained}
        self.sources: dict[str, set[str]] = {}

    def _last_place(self, step: str) -> float:
        """Return half a unit in the last decimal that a step shows, if it shows too few."""
        verdict = self.verdicts[step]
        shown = decimals_in(verdict.got[verdict.filled], self.student.shown)
        needed = decimals_in(verdict.from_own[verdict.filled], self.student.shown)
        return half_unit(shown) if shown < needed else 0.0

    def reproduces(self, suspect: Student, step: str) -> bool:
        allowance = self.last_place[step]
        if allowance and step in KERNEL_MATRICES:  # an exponential is rounded before it is scaled
            allowance *= 1 + float(np.abs(self.student.record.K).max())
        return bool((suspect.match(step, allowance).cells == self.verdicts[step].filled).all())

    def fits_fewer_decimals(self, step: str) -> bool:
        """Say whether all the work shows too few decimals, and carrying so few gives this step."""
        student = self.student
        typed = np.concatenate([v.got[v.filled] for v in self.verdicts.values()])
        shown = decimals_in(typed, student.shown)
        if len(typed) < 2 or not FEWEST_DECIMALS <= shown < student.shown:
            return False
        careless = Student(student.record, student.answers, shown, shown, self.assumed, student.own)
        return self.last_place[step] > 0 and self.reproduces(careless, step)

    def explanations(self, step: str) -> list[_Trial]:
        """Return the best explanations of a step, and the very best first."""
        here = self._able_to_reach([step])
        singles, rivals = self._tried(step, [(mistake,) for mistake in here])
        if credible := self._credible(singles, rivals):
            return credible
        if credible := self._credible(*self._tried(step, self._early_roundings(step))):
            return credible
        # A single mistake that fits, but proves little, may be borne out by a later step.
        later = self._able_to_reach(self.unexplained[1:]) if singles else []
        pairs = {*combinations(here, 2), *product((trial.added[0] for trial in singles), later)}
        ordered = sorted({tuple(sorted(map(self.known.index, pair))) for pair in pairs})
        distinct = [(self.known[i], self.known[j]) for i, j in ordered]
        doubles, rivals = self._tried(step, [(a, b) for a, b in distinct if a.id != b.id])
        needed = [  # neither of the two may be a passenger
            double
            for double in doubles
            if not any(
                single.added[0] in double.added and single.reproduced >= double.reproduced
                for single in singles
            )
        ]
        return self._credible(needed, rivals)

    def _able_to_reach(self, steps: list[str]) -> list[Mistake]:
        used = {source for step in steps for source in self._sources(step)}
        computed = {source for source in used if not self.student.pencils[0].is_own(source)}
        return [
            mistake
            for mistake in self.known
            if mistake not in self.assumed
            and set(mistake.change.steps) & (used if mistake.change.in_use else {*computed, *steps})
        ]

    def _early_roundings(self, step: str) -> list[tuple[Mistake, ...]]:
        """Rounding that shows only in its effects: of the kernel values, and of what follows."""
        stages = (KERNEL_MATRICES, ("Ky_inv", "L"), ("weights",), ("det", "z", "V", "variance"))
        depths = dict.fromkeys(
            tuple(name for name in chain(*stages[:depth]) if name not in self.verdicts)
            for depth in range(1, len(stages) + 1)
        )
        return [
            (Mistake(ROUNDED, rounded(decimals, names)),)
            for decimals in range(max(self.student.decimals - 3, 1), self.student.decimals)
            for names in depths
            if names and step not in KERNEL_MATRICES
        ]

    def _tried(self, step: str, candidates: list[tuple[Mistake, ...]]) -> tuple[list[_Trial], int]:
        """Return the candidates that reproduce a step, and how many came near enough to have."""
        trials, rivals, error = [], set(), self.errors[step]
        for added in candidates:
            together = {*self.assumed, *added}
            mistakes = [m for m in self.known if m in together] + [*together - {*self.known}]
            if not methods_for(mistakes):
                continue
            distance = self._distance(mistakes, step)
            is_near = distance.max() <= 3 * error.max() and not np.allclose(distance, error)
            if is_near and not any(self._touches(added, sound) for sound in self.sound):
                rivals.add(distance.round(6).tobytes())
            # Tolerances take most of the time, so only a near miss is given one.
            if distance.max() <= NEAR[len(added)] * error.max():
                suspect = self.student.supposing(mistakes)
                if self.reproduces(suspect, step):
                    trials.append(self._weighed(suspect, added))
        return trials, max(len(rivals), 1)

    def _weighed(self, suspect: Student, added: tuple[Mistake, ...]) -> _Trial:
        reproduced = {
            step
            for step in self.verdicts
            if (step in self.sound and not self._touches(suspect.mistakes, step))
            or self.reproduces(suspect, step)
        }
        is_far_fetched = added[0].id == ROUNDED or not reproduced.issuperset(self.sound)
        chance = FAR_FETCHED if is_far_fetched else 1.0
        for step in reproduced.intersection(self.unexplained):
            # A slip of some size lands this near to a given number about this often.
            nearness = self._distance(suspect.mistakes, step) / self.errors[step]
            got = self.verdicts[step].got[self.verdicts[step].filled]
            if step == "std":  # every negative variance gives the same std, so that proves nothing
                nearness = nearness[np.nan_to_num(got) != 0]
            chance *= float(np.fmin(nearness, 1).prod())
        return _Trial(added, reproduced, chance)

    def _distance(self, mistakes: Sequence[Mistake], step: str) -> Array:
        """Return how far each filled cell is from what some mistakes give, to its last decimal."""
        student, verdict = self.student, self.verdicts[step]
        methods = methods_for(mistakes, student.answers)
        if not {"Ky_inv", "L"} <= student.answers.keys():
            methods = methods[:1]
        changes, gaps = [mistake.change for mistake in mistakes], []
        for method in methods:
            value = Calculation(student.record.problem, method, changes, student.own).result(step)
            gap = apart(np.where(np.isnan(verdict.got), 0, verdict.got), value)
            gaps.append(np.fmin(gap[verdict.filled], 1e99))
        return np.maximum(min(gaps, key=max), half_unit(student.shown))

    def _touches(self, mistakes: Iterable[Mistake], step: str) -> bool:
        involved = {step, *self._sources(step)}
        return any(involved.intersection(mistake.change.steps) for mistake in mistakes)

    def _sources(self, step: str) -> set[str]:
        if step not in self.sources:
            self.sources[step] = {
                s for pencil in self.student.pencils for s in pencil.sources(step)
            }
        return self.sources[step]

    def _credible(self, trials: list[_Trial], rivals: int) -> list[_Trial]:
        likely = [trial for trial in trials if trial.chance * rivals <= LUCK[len(trial.added)]]
        likely.sort(key=lambda trial: (-len(trial.reproduced), trial.chance))
        return [
            trial
            for trial in likely
            if len(trial.reproduced) == len(likely[0].reproduced)
            and trial.chance <= AS_GOOD * likely[0].chance
        ]


def _position(mistake: str) -> int:
    return list(LESSONS).index(mistake)


def _in_order(ids: Iterable[str]) -> list[str]:
    return sorted(ids, key=_position)
