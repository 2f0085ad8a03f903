"""Whether results were measured in the same way."""

from collections.abc import Iterable, Sequence

from drivelab.results.records import Setup


def _options(job_file: str) -> tuple[str, ...]:
    lines = (line.strip() for line in job_file.splitlines())
    return tuple(line for line in lines if line and not line.startswith((";", "#")))


def _vary(values: Iterable[object]) -> bool:
    first, *others = list(values) or [None]
    return any(other != first for other in others)


def differences(setups: Sequence[Setup]) -> list[str]:
    """What differs between results of one experiment, as items for a sentence."""
    own = [each for each in setups if not each.is_imported]
    # An own job's path may change, and its text is among the job files.
    keys = sorted({key for each in own for key in each.parameters} - {"job", "job_text"})
    found = [f"`{key}`" for key in keys if _vary(each.parameters.get(key) for each in own)]
    if not found and _vary(each.departures for each in own):
        found.append("their departures from the plan")
    if _vary(sorted(map(_options, each.jobs.values())) for each in own):
        found.append("the job files")
    if 0 < len(own) < len(setups):
        found.append("where the results come from")
    return found
