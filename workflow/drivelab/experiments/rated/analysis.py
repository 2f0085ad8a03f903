"""CrystalDiskMark's rows against the rating and other drives; health and specification."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import nan

from drivelab.analysis import model, published, tables
from drivelab.analysis.claims import NOT_KNOWN, UNCLEAR, DriveQuestion, Reply
from drivelab.analysis.exhibit import Background, Content, Exhibit, ExperimentResults, View
from drivelab.analysis.forms import Bars, Table
from drivelab.analysis.metrics import (
    FIRST_LASTED,
    FIRST_LEVEL,
    IOPS,
    LATENCY,
    THROUGHPUT,
    is_best_pass,
)
from drivelab.analysis.peers import AmongPeers
from drivelab.analysis.phrases import faster, figure_of, percent
from drivelab.drives.base import Health
from drivelab.drives.health.judgement import in_words, judge
from drivelab.experiments.rated import findings as rated
from drivelab.experiments.rated.findings import findings
from drivelab.experiments.rated.plan import (
    DIRECTIONS,
    RND4K_Q1,
    RND4K_Q32,
    ROWS,
    SEQ1M_Q8,
    Parameters,
)
from drivelab.plans.steps import INCOMPRESSIBLE
from drivelab.results.conclusions import Headline
from drivelab.results.findings import Better, Finding, Findings, Metric
from drivelab.results.study import DriveRun, ExperimentResult, Study
from drivelab.values.flags import Flag
from drivelab.values.units import format_duration, format_number, format_size
from drivelab.values.words import counted

_COLUMNS: tables.Columns = {
    **tables.DRIVE,
    "Own check": ("passed", lambda passed: "passed" if passed else "FAILED"),
    "Hours on": ("power_on_hours", "{:,}".format),
    "Written": ("host_written_bytes", format_size),
    "Life used": ("worn_percent", "{:.0f}%".format),
    "Spare left": ("spare_percent", "{}%".format),
    "Media errors": ("media_errors", "{:,}".format),
    "Replaced sectors": ("replaced_sectors", "{:,}".format),
    "Pending sectors": ("pending_sectors", "{:,}".format),
    "Unsafe shutdowns": ("unsafe_shutdowns", "{:,}".format),
    "Temperature": ("temperature_c", "{:.0f} °C".format),
}
_MEANINGS = {
    "Life used": "Life used is the maker's estimate of wear: 100% ends the rating, not the drive.",
    "Spare left": "Spare blocks replace worn ones.",
    "Media errors": "A media error is data that could not be read back.",
    "Unsafe shutdowns": "Unsafe shutdowns are losses of power, and no fault of the drive's.",
}


def health_of(drive_run: DriveRun) -> Health | None:
    return drive_run.record.health_after or drive_run.record.health_before


def why_no_health(drive_run: DriveRun) -> str | None:
    """Why there is no health data, and how to get it if there is a way."""
    if health_of(drive_run):
        return None
    if drive_run.basis == "imported":
        return "Imported results hold no health data. Measure the drive to read it."
    if not drive_run.record.setups:
        return "Health is read while measuring, and nothing was measured."
    if Flag.VIRTUAL_DISK in drive_run.facts.flags:
        return "A virtual disk keeps no health data. On its host, `smartctl -a` reads the drive's."
    return drive_run.facts.why_no_health or (
        "No health data could be read. As root, `smartctl -a` reads it from the drive."
    )


def _draw(results: ExperimentResults) -> Content:
    fields = {key for key, _ in _COLUMNS.values()}
    known = {each: health for each in results if (health := health_of(each.drive_run))}
    rows = [
        tables.row_of(each.drive_run, **own.model_dump(include=fields))
        for each, own in known.items()
    ]
    filled = {
        heading: column
        for heading, column in _COLUMNS.items()
        if any(row[column[0]] is not None for row in rows)
    }
    warnings = [
        f"{each.title}: {in_words(own)}" for each, own in known.items() if judge(own).advice
    ]
    key = " ".join(text for heading, text in _MEANINGS.items() if heading in filled)
    view = View(tables.text_table(rows, filled), remarks=warnings, key=key)
    return Content([view], tables.data_table(rows))


HEALTH = Exhibit("rated-health", _draw, lambda result: why_no_health(result.drive_run))


def _reply(drive_run: DriveRun) -> Reply:
    if known := health_of(drive_run):
        return Reply((judge(known).answer or UNCLEAR).capitalize(), in_words(known))
    return Reply(NOT_KNOWN, why_no_health(drive_run) or "")


HEALTHY = DriveQuestion(
    20,
    "Is it healthy?",
    "its health",
    _reply,
    {
        "Yes": "By its own account it is healthy.",
        "Worn": "It has used up its rated life.",
        "In doubt": "Its health is in doubt.",
        "No": "It is failing.",
    },
)


_TRIM_DRIVE = "Samsung 840 Pro 256 GB"


def _measured_mb_s(drive_run: DriveRun, direction: str) -> float | None:
    result = drive_run.results.get("rated")
    found = result and findings(result).get(THROUGHPUT, condition=SEQ1M_Q8.condition(direction))
    return found.value if found else None


def _specified(drive_run: DriveRun) -> tables.DriveRow:
    spec, flash_bytes = drive_run.listed.spec, tables.flash_size(drive_run)
    row = tables.identity(drive_run) | {"flash": flash_bytes and format_size(flash_bytes)}
    row |= {"supports_trim": drive_run.facts.supports_trim, "price": spec.price}
    row |= {key: value for key, value in spec if key.startswith("rated_")}
    return row | {f"measured_{way}_mb_s": _measured_mb_s(drive_run, way) for way in DIRECTIONS}


def _specifications(study: Study) -> Content:
    spec = published.specification(_TRIM_DRIVE)
    theirs = tables.published_identity(_TRIM_DRIVE, "trim")
    theirs |= {"flash": spec["flash type"], "supports_trim": True, "price": f"${spec['price']}"}
    for way in DIRECTIONS:
        theirs[f"rated_{way}_mb_s"] = float(spec[f"sequential {way}"])
        theirs[f"rated_{way}_iops"] = float(spec[f"random {way}"])
    rows = [*map(_specified, published.drives_in("trim", study)), theirs]
    more = (
        f"The 840 Pro has {spec['over-provisioning']}% over-provisioning, {spec['cache']} MB of "
        f"cache and a warranty of {spec['warranty']} years."
    )
    parts: tables.Columns = {
        **tables.IDENTITY,
        "Flash": ("flash", str),
        "TRIM": ("supports_trim", lambda supported: "yes" if supported else "no"),
        "Price": ("price", str),
    }
    speeds = dict(tables.DRIVE)
    for way in DIRECTIONS:
        for kind in ("rated", "measured"):
            speeds[f"{way.capitalize()}, {kind} (MB/s)"] = (f"{kind}_{way}_mb_s", format_number)
    for way in DIRECTIONS:
        speeds[f"Random {way}, rated (IOPS)"] = (f"rated_{way}_iops", format_number)
    timed = [row for row in rows if any(row.get(key) for key, _ in list(speeds.values())[1:])]
    views = [
        View(tables.text_table(rows, parts), "Parts", extra_bases=["published"], remarks=[more]),
        View(tables.text_table(timed, speeds), "Speed", extra_bases=["published"]),
    ]
    return Content(views, tables.data_table(rows))


SPECIFICATIONS = Background(
    "trim-drive-specs", _specifications, of_drives=True, needs=partial(published.why_not_in, "trim")
)


def _method(result: ExperimentResult) -> str:
    p, span = result.parameters(Parameters), format_size(result.span_bytes)
    text = (
        f"A span of {span} is filled with incompressible data. The tests take turns for up to "
        f"{counted(p.rounds, 'round')}, in passes of up to {format_duration(p.pass_time)}."
    )
    is_settled = result.measurements()["ahead_s"].notna().any()
    return f"{text} A pass's speed is taken once it has settled." if is_settled else text


def _has_rivals(result: ExperimentResult) -> bool:
    return len(result.drive_run.study.results(result.name)) > 1


def _story(result: ExperimentResult) -> str | None:
    found = findings(result)
    for lasted in found.where(FIRST_LASTED)[:1]:
        first, lasting = (
            figure_of(found.of(metric, condition=lasted.condition))
            for metric in (FIRST_LEVEL[THROUGHPUT], THROUGHPUT)
        )
        return (
            f"On {result.title}, {lasted.condition} fell from {first} to {lasting} after "
            f"{format_duration(lasted.value)} of work. The bars are the speeds that lasted."
        )
    if _has_rivals(result):
        return None
    large, small = (rated.speed(found, row, "read", THROUGHPUT) for row in (SEQ1M_Q8, RND4K_Q1))
    if not (large and small):
        return None
    return (
        f"{result.title} reads {faster(large.value / small.value)} in the test that boxes quote "
        "than in small requests, one at a time, which are nearer to everyday work."
    )


def _speeds(result: ExperimentResult) -> list[Finding]:
    """The speeds in MB/s. A best pass is marked, since it flatters a drive beside a mean."""
    return [
        replace(each, metric=THROUGHPUT).tagged(
            tab=row.pattern if _has_rivals(result) else "",
            test=row.shape if _has_rivals(result) else f"{row.pattern}, {row.shape}",
            note="best pass" if is_best_pass(each) else "",
        )
        for row in ROWS
        for way in DIRECTIONS
        if (each := rated.speed(findings(result), row, way, THROUGHPUT))
    ]


def _against_ratings(result: ExperimentResult) -> list[Finding]:
    return [
        replace(each.finding, metric=Metric("measured", "", Better.HIGHER)).tagged(
            unit=each.row.unit,
            rated=each.rating or nan,
            share=each.share or nan,
            link_limit=each.link_limit or nan,
            outcome=str(each.outcome),
        )
        for each in rated.rated_figures(result)
    ]


def _shortfalls(result: ExperimentResult) -> str:
    figures, sentences = rated.rated_figures(result), []
    if met := [each for each in figures if each.outcome == rated.RatingOutcome.AS_RATED]:
        ratings = sum(bool(each.rating) for each in figures)
        which = "every rating" if len(met) == ratings else f"{len(met)} of the {ratings} ratings"
        sentences.append(f"{result.title} meets {which} that it was given.")
    if link := figures[0].link:
        sentences.append(f"The link of {result.title} ran at {rated.link_in_words(link)}.")
    for each in [each for each in figures if each.outcome == rated.RatingOutcome.SHORT][:1]:
        sentences.append(f"On {result.title}, {each}; {rated.why_short(each, findings(result))}.")
    if any(each.outcome == rated.RatingOutcome.TOO_FEW_WORKERS for each in figures):
        sentences.append("So many IOPS take several workers to reach, and only one ran.")
    return " ".join(sentences)


def _lacks_rating(result: ExperimentResult) -> str | None:
    compared = rated.rated_figures(result)
    if not compared:
        return "Ratings are for a deep queue, and no imported job has one. Run `rated`."
    if result.setup.scale == "smoke":
        return "A smoke run is too small to set against a rating. Use a larger `scale`."
    if any(each.rating or each.link for each in compared):
        return None
    return (
        "Neither a rating nor the link's speed is known. Copy the data sheet's figures into the "
        "drive's `spec`, starting with `rated_read_mb_s`."
    )


_PEERS = AmongPeers(findings)
_EXHIBITS: list[Exhibit | Background] = [
    Exhibit(
        "rated-speeds",
        Bars(_speeds, tabs="tab", rows="test", panels="direction", notes="note"),
        story=_story,
    ),
    Exhibit(
        "rated-figures",
        Table(
            findings.where(
                THROUGHPUT, FIRST_LEVEL[THROUGHPUT], rated.BEST[THROUGHPUT], IOPS, LATENCY
            ),
            rows={"Test": "condition"},
            with_intervals=[THROUGHPUT],
            for_each_drive=True,
        ),
    ),
    Exhibit(
        "rated-against-rating",
        Table(
            _against_ratings,
            rows={"Test": "condition", "Unit": "unit"},
            more={
                "Rated": lambda row: format_number(float(row[0].tag("rated"))),
                "Share": lambda row: percent(float(row[0].tag("share"))),
                "Link limit": lambda row: format_number(float(row[0].tag("link_limit"))),
                "Outcome": lambda row: str(row[0].tag("outcome")),
            },
            for_each_drive=True,
        ),
        _lacks_rating,
        story=_shortfalls,
    ),
    HEALTH,
    Exhibit("rated-context", _PEERS, _PEERS.why_not),
    SPECIFICATIONS,
]


def _headlines(found: Findings) -> Iterator[Headline]:
    for row in (SEQ1M_Q8, RND4K_Q1, RND4K_Q32):
        for way in DIRECTIONS:
            figures = found.where(rated.quoted_metric(row), condition=row.condition(way))
            title = f"{row.pattern.capitalize()} {way}, {row.shape}"
            yield Headline(title, figures, leads=row != RND4K_Q32)


def _accepted(jobs: model.ImportedJobs) -> dict[int, model.Match]:
    names = {(row.pattern, row.block_bytes, row.depth, row.workers): row.name for row in ROWS}
    return {
        place: model.Match({"test": name}, in_full=False)
        for place, (each, workers) in enumerate(jobs)
        if each.read_percent in (0, 100) and each.compressible_percent in (None, INCOMPRESSIBLE)
        for shape, name in names.items()
        if shape == (each.pattern, each.block_bytes, each.depth, workers)
    }


ANALYSIS = model.Analysis(
    findings,
    _method,
    _EXHIBITS,
    headlines=_headlines,
    questions=[rated.AS_RATED, HEALTHY, rated.GENUINE],
    imports=model.Imports(
        "Jobs with the same workload count as passes, whatever their spans and times.",
        jobs=_accepted,
        diskmarks=True,
    ),
)
