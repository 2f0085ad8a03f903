"""An experiment's findings are computed once, and its claims, answers and exhibits read them."""

from collections.abc import Callable, Iterable
from weakref import WeakKeyDictionary

from drivelab.results.findings import Finding, Findings, Metric, Wanted
from drivelab.results.study import ExperimentResult

type _Compute = Callable[[ExperimentResult], Iterable[Finding]]


class Finder:
    def __init__(self, compute: _Compute) -> None:
        self._compute = compute
        self._found: WeakKeyDictionary[ExperimentResult, Findings] = WeakKeyDictionary()

    def __call__(self, result: ExperimentResult) -> Findings:
        if result not in self._found:
            self._found[result] = Findings(self._compute(result))
        return self._found[result]

    def where(self, *metrics: Metric, **tags: Wanted) -> Callable[[ExperimentResult], Findings]:
        """Chooses findings for a form, as `Findings.where` does."""
        return lambda result: self(result).where(*metrics, **tags)


computed_once = Finder
"""Decorates the function that computes an experiment's findings."""
