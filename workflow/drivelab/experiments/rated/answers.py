"""Is the drive as fast as its rating, and is it genuine?"""

from drivelab.analysis.phrases import percent, sentence
from drivelab.analysis.questions import (
    NO_RATING,
    NOT_TESTED,
    UNCLEAR,
    DriveQuestion,
    Question,
    Reply,
)
from drivelab.experiments.rated.causes import is_held_back, link_in_words, why_short
from drivelab.experiments.rated.findings import findings
from drivelab.experiments.rated.rating import RatedFigure, RatingOutcome, rated_figures
from drivelab.results.flagging import is_hosted, may_be_cached
from drivelab.results.study import DriveRun, ExperimentResult

_CACHED = "but a cache may have served them"


def _without_rating(read: RatedFigure) -> Reply:
    link, limit, advice = read.link, read.link_limit, "Give `spec.rated_read_mb_s` to compare."
    if not link or not limit:
        return Reply(NO_RATING, f"{sentence(str(read))} {advice}", [read.finding])
    text = sentence(
        f"{read}, {percent(read.value / limit)} of what its link carries ({link_in_words(link)})"
    )
    if read.fills_link:
        verdict = "Held back by its link" if is_held_back(link) else "As fast as its link"
        return Reply(verdict, text, [read.finding])
    return Reply(NO_RATING, f"{text} {advice}", [read.finding])


def _as_rated(result: ExperimentResult) -> Reply:
    found = findings(result)
    compared = rated_figures(result.drive_run, found)
    if not compared:
        return Reply(NOT_TESTED, "Ratings are for a deep queue, and no imported job has one.")
    rated = [each for each in compared if each.rating]
    rests_on = [each.finding for each in rated or compared[:1]]

    def having(outcome: RatingOutcome) -> list[RatedFigure]:
        return [each for each in rated or compared[:1] if each.outcome == outcome]

    if short := having(RatingOutcome.SHORT):
        text = sentence(f"{short[0]}; {why_short(short[0], found)}")
        more = f" It misses {len(short)} of {len(rated)} ratings." if len(rated) > 1 else ""
        return Reply("No", text + more, rests_on)
    if cached := having(RatingOutcome.CACHED):
        return Reply(UNCLEAR, sentence(f"{cached[0]}, {_CACHED}"), rests_on)
    met = having(RatingOutcome.AS_RATED)
    tally = f" It meets {len(met)} of {len(rated)} ratings" if len(rated) > 1 else ""
    if close := having(RatingOutcome.UNDECIDED):
        text = sentence(f"{close[0]}, but they vary too much to tell")
        if met:
            return Reply("In part", f"{text}{tally} for certain.", rests_on)
        return Reply(UNCLEAR, text, rests_on)
    if met:
        rest = "." if met == rated else "; the rest take more workers than ran here."
        return Reply("Yes", sentence(str(met[0])) + (tally + rest if tally else ""), rests_on)
    if rated:
        clause = f"{rated[0]}, but that rating takes several workers to reach"
        return Reply(UNCLEAR, sentence(clause), rests_on)
    first = compared[0]
    if first.direction == "read" and may_be_cached(first.finding.flags):
        return Reply(UNCLEAR, sentence(f"{first}, {_CACHED}"), rests_on)
    return _without_rating(first)


def _genuine(drive_run: DriveRun) -> Reply:
    if drive_run.kind_of_rival != "real" or is_hosted(drive_run.facts):
        advice = "On a physical drive, `drivelab capacity FOLDER` does."
    else:
        advice = "`drivelab capacity FOLDER` does, on an empty drive."
    return Reply(NOT_TESTED, f"A speed test does not check that it holds what it claims. {advice}")


AS_RATED = Question(
    10,
    "Is it as fast as the box says?",
    "its speed against the box's",
    _as_rated,
    {
        "Yes": "It is as fast as the box says.",
        "No": "It is slower than the box says.",
        "As fast as its link": "It reads as fast as its link allows.",
        "Held back by its link": "Its link holds it back.",
    },
)
GENUINE = DriveQuestion(25, "Is its capacity genuine?", "its true capacity", _genuine, {})
