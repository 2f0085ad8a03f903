"""The articles' claims, and the margin against which each is judged."""

from dataclasses import dataclass
from math import inf

from drivelab.stats.intervals import Estimate


@dataclass(frozen=True)
class Claim:
    """A difference must exceed `low`. An equivalence has a `high` too, and must lie between."""

    statement: str
    effect: str
    low: float
    high: float | None = None


@dataclass(frozen=True)
class Effect:
    """What an experiment's `EFFECTS[claim](trial)` returns, unless it returns why it cannot."""

    estimate: Estimate
    note: str = ""
    too_small: str | None = None
    """Why this run could have missed the effect, and what would settle it."""


CLAIMS = {
    "incompressible-slower": Claim(
        "Incompressible data slows sequential writes",
        "speed with repeating data over speed with incompressible data",
        1.1,
    ),
    "copy-matches-synthetic": Claim(
        "A real copy runs at the synthetic speed",
        "copy speed over incompressible sequential write speed",
        0.8,
        1.25,
    ),
    "encryption-defeats-compression": Claim(
        "Encryption takes away the advantage of compressible data",
        "advantage without encryption over the same with it",
        1.1,
    ),
    "random-writes-degrade": Claim(
        "Repeated random writes get slower", "speed of the first pass over the last", 1.1
    ),
    "sequential-writes-restore": Claim(
        "Sequential passes bring speed back", "speed of the last pass over the first", 1.1
    ),
    "spare-area-helps": Claim(
        "More spare area raises steady-state IOPS",
        "IOPS with more spare area over IOPS with the default",
        1.1,
    ),
    "trim-restores": Claim(
        "TRIM returns a worn drive to fresh speed",
        "write speed after TRIM over fresh write speed",
        0.9,
        inf,
    ),
    "trim-helps-when-used": Claim(
        "TRIM matters more on a used drive than on a new one",
        "gain from TRIM when used over the gain when new",
        1.05,
    ),
    "time-linear-in-size": Claim(
        "File time is a straight line in size",
        "rate among large files over the rate among small ones",
        0.8,
        1.25,
    ),
    "speed-holds-over-time": Claim(
        "Write speed does not fall off", "late speed over early speed", 0.9, inf
    ),
    "fast-tier-first": Claim(
        "A fill runs fast, then drops to a slower tier", "speed before the drop over after", 1.2
    ),
    "hot-data-promoted": Claim(
        "A hot span gets faster with each pass", "speed of the last pass over the first", 1.1
    ),
    "hybrid-half-way": Claim(
        "A hybrid lands about half-way between its members",
        "hybrid's time on a scale from the fast member (0) to the slow one (1)",
        0.25,
        0.75,
    ),
}
