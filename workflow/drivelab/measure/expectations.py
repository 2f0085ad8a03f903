"""How fast a drive is taken to be, for an estimate of what a plan will take."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from drivelab.drives.base import Facts
from drivelab.drives.opening import rated_speed
from drivelab.drives.settings import DriveSettings
from drivelab.fio.results.reading import read_results
from drivelab.plans.cost import FAIR_SPEED
from drivelab.plans.steps import Fio
from drivelab.runtime.errors import DrivelabError
from drivelab.store.attempt import attempts_in


class Expectation(NamedTuple):
    bytes_per_s: float
    source: str


def _earlier_fills(folder: Path, identity: str) -> Iterator[tuple[int, Path]]:
    """The most bytes, and fio's results, of each deep sequential write in the stored runs."""
    for attempt in (each for run in folder.glob("*/") for each in attempts_in(run)):
        for condition in attempt.finished():
            with suppress(DrivelabError):
                manifest = attempt.manifest(condition)
                for record in manifest.steps if manifest.identity == identity else []:
                    step = record.step
                    if isinstance(step, Fio) and step.is_fill and not record.launched_with:
                        results = attempt.folder / condition / f"{step.name}.json.gz"
                        yield step.most_bytes or 0, results


def expectation(listed: DriveSettings, facts: Facts, stored: Path) -> Expectation:
    """`stored` is the drive's folder in the raw data."""
    # The largest write is the least flattered by a cache.
    for _, path in sorted(_earlier_fills(stored, facts.identity), reverse=True):
        with suppress(DrivelabError, OSError, LookupError):
            written = read_results(path).jobs[0].directions["write"]
            return Expectation(written.bandwidth_bytes_per_s, "as in an earlier run")
    if rated := rated_speed(listed):
        is_rated = listed.spec.rated_write_mb_s
        return Expectation(rated, "its rating" if is_rated else "its model's speed")
    return Expectation(FAIR_SPEED, "a guess; give `spec.rated_write_mb_s` for a better one")
