"""The write tests with and without encryption; then wear and recovery on an encrypted volume."""

import itertools

from pydantic import Field

from drivelab.plans.articles import AirParameters, Pattern
from drivelab.plans.plan import Condition, Experiment, Plan, Target, fill, in_turn, rest
from drivelab.plans.steps import INCOMPRESSIBLE, REPEATING, Erase, Filesystem, Fio, Step, Tags
from drivelab.values.schema import Scale, Size
from drivelab.values.units import MIB, align_down

PATTERNS: tuple[Pattern, ...] = ("sequential", "random")
PLAIN, ENCRYPTED, STAND_IN = "unencrypted", "encrypted", "stand-in"
"""The values of the tag `layer`."""
_FILE = "span"


class Parameters(AirParameters):
    wear_rounds: int = Field(default=3, ge=1, le=100)
    random_passes: int = Field(default=5, ge=2, le=100)
    sequential_passes: int = Field(default=5, ge=2, le=100)
    fill_limit: Size | None = None
    """The most that is written to fill the rest of a whole drive before it is worn."""


def _write(p: Parameters, span: int, pattern: Pattern, percent: int, name: str, tags: Tags) -> Fio:
    return p.test(name, pattern, "write", span, tags=tags, file=_FILE, compressible_percent=percent)


def _start(span: int, layer: str) -> list[Step]:
    first = fill(span, name=f"{layer}-fill", file=_FILE)
    return [Erase(), Filesystem(encrypted=layer == ENCRYPTED), first]


def _comparison(p: Parameters, span: int, layers: list[str], number: int) -> Condition:
    # Layers swap every round and kinds of data every other, so that no order is favoured.
    percents = in_turn([INCOMPRESSIBLE, REPEATING], number // 2)
    steps: list[Step] = []
    for layer in in_turn(layers, number):
        tags: Tags = {"stage": "comparison", "layer": layer}
        steps += _start(span, layer)
        for pattern, percent in itertools.product(PATTERNS, percents):
            name = f"{layer}-{pattern}-{percent}"
            steps += [*rest(name, p.rest), _write(p, span, pattern, percent, name, tags)]
    return Condition(name=f"round-{number}", tags={"round": number}, steps=steps)


def _wear(
    p: Parameters, target: Target, span: int, ballast: int, layer: str, number: int
) -> Condition:
    percent = REPEATING if layer == ENCRYPTED else INCOMPRESSIBLE
    steps = _start(span, layer)
    if ballast:
        steps += target.filling(ballast, "fill-rest", "rest", until_full=True)
    steps += rest("wear", p.rest)
    # Sequential pass 0 is the speed before wear.
    passes: list[tuple[Pattern, int]] = [("sequential", 0)]
    passes += [("random", turn) for turn in range(1, p.random_passes + 1)]
    passes += [("sequential", turn) for turn in range(1, p.sequential_passes + 1)]
    for pattern, turn in passes:
        tags: Tags = {"stage": "wear", "layer": layer, "pass_number": turn}
        step = _write(p, span, pattern, percent, f"{pattern}-{turn}", tags)
        # On a whole drive the passes run for their time, since they are there to wear it.
        limit_bytes = p.write_limit if target.whole else step.limit_bytes
        steps.append(step.replace(limit_bytes=limit_bytes, timed_whole=True))
    return Condition(name=f"wear-{number}", tags={"round": number}, steps=steps)


def plan(p: Parameters, target: Target) -> Plan:
    span = target.file_room(target.within(p.fill_time, p.span))
    whole_rest = align_down(target.facts.capacity_bytes - span, MIB)
    ballast = min(whole_rest, target.span(p.fill_limit)) if target.whole else 0
    departures = p.departures(span)
    if ballast < whole_rest:
        departures.append("The drive is not filled before the passes, so it may never slow down.")
    scaled_down = ballast < whole_rest or departures != Parameters().departures(Parameters().span)
    if target.facts.encryption:
        layers, worn = [PLAIN, ENCRYPTED], ENCRYPTED
    else:
        layers, worn = [PLAIN], STAND_IN
        why = target.facts.cannot.get("encrypt", "")
        departures.append(f"Nothing is encrypted: incompressible data is a stand-in. {why}".strip())
    conditions = [_comparison(p, span, layers, n) for n in range(1, p.rounds + 1)]
    conditions += [_wear(p, target, span, ballast, worn, n) for n in range(1, p.wear_rounds + 1)]
    return Plan(conditions=conditions, departures=departures, scaled_down=scaled_down)


def _why_skipped(target: Target, scale: Scale) -> str | None:
    if target.facts.encryption:
        return None
    return target.facts.cannot.get("encrypt", "Nothing here is encrypted. Set `encrypted_folder`.")


EXPERIMENT = Experiment(
    name="encryption",
    order=30,
    parameters=Parameters,
    scales={
        "quick": {"span": "192MiB", "fill_time": "1s", "write_limit": "192MiB"}
        | {"fill_limit": "256MiB", "random_time": "1s", "sequential_time": "1s"}
        | {"rounds": 3, "rest": 0}
        | {"wear_rounds": 1, "random_passes": 2, "sequential_passes": 2},
        "thorough": {"span": "2GiB", "rest": "10s"} | {"random_passes": 4, "sequential_passes": 4},
        "smoke": {"span": "4MiB", "write_limit": "64MiB", "fill_limit": "4MiB"}
        | {"random_time": "50ms", "sequential_time": "50ms", "rounds": 1, "rest": 0}
        | {"wear_rounds": 1, "random_passes": 2, "sequential_passes": 2},
    },
    plan=plan,
    why_skipped=_why_skipped,
    named_by=["encrypted_folder"],
    tags=["round", "stage", "layer", "pass_number"],
)
