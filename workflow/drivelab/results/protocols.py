"""Whether results were measured in the same way."""

import re
from collections.abc import Collection, Iterable, Sequence

from drivelab.fio.options import ALIASES
from drivelab.plans.plan import OWN_JOB
from drivelab.results.tables import Setup
from drivelab.values.words import listed

# An own job's path may change, and its text is among the job files.
_NO_PART_OF_PROTOCOL = {"job", "job_text"}


def _lines(job_file: str) -> list[tuple[str, str]]:
    """Each option's name and value, and each heading, in order."""
    lines = (re.split("[;#]", line)[0].partition("=") for line in job_file.splitlines())
    return [(_usual(name.strip()), value.strip()) for name, _, value in lines if name.strip()]


def _usual(name: str) -> str:
    return ALIASES.get(name, name)


def _setting(setup: Setup, name: str) -> str:
    """The value of a parameter, or else of the job files' option of that name."""
    if name in setup.parameters:
        return str(setup.parameters[name])
    given = (v or "1" for text in setup.jobs.values() for n, v in _lines(text) if n == _usual(name))
    # Our own job files, such as the fill's, hold variables, which would tell the user nothing.
    return " or ".join(sorted({each for each in given if "${" not in each})) or "not set"


def _vary(values: Iterable[object]) -> bool:
    first, *others = list(values) or [None]
    return any(other != first for other in others)


def _varying(setups: Sequence[Setup], names: Iterable[str]) -> list[str]:
    return [name for name in names if _vary(_setting(each, name) for each in setups)]


def differences(setups: Sequence[Setup], on_purpose: Collection[str] = ()) -> list[str]:
    """What else differs between results of one experiment, as items for a sentence."""
    own, meant = [each for each in setups if not each.is_imported], set(map(_usual, on_purpose))
    keys = sorted({key for each in own for key in each.parameters} - _NO_PART_OF_PROTOCOL - meant)
    found = [f"`{key}`" for key in keys if _vary(each.parameters.get(key) for each in own)]
    # A changed setting explains a changed departure, and so does a change in rough speed.
    is_explained = found or _varying(own, meant) or any(each.fitted for each in own)
    if not is_explained and _vary(each.departures for each in own):
        found.append("their departures from the plan")
    if _vary(each.method for each in own if each.experiment != OWN_JOB):
        found.append("the way that their release times a pass")
    files = [
        sorted(
            [line for line in _lines(text) if line[0] not in meant] for text in each.jobs.values()
        )
        for each in own
    ]
    if _vary(files):
        options = {name for each in files for lines in each for name, value in lines if value}
        named = listed(f"`{name}`" for name in _varying(own, sorted(options))[:3])
        found.append(f"the job files ({named})" if named else "the job files")
    if 0 < len(own) < len(setups):
        found.append("where the results come from")
    return found


def changed_on_purpose(setups: Sequence[Setup], on_purpose: Iterable[str]) -> str:
    """The intended differences in words, such as `ioengine` (libaio, then io_uring)."""
    return listed(
        f"`{name}` ({', then '.join(dict.fromkeys(_setting(each, name) for each in setups))})"
        for name in _varying(setups, on_purpose)
    )
