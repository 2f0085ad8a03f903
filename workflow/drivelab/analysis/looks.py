"""How each drive is drawn: in a colour of its own, or in grey beside the drive under review."""

from drivelab.charts.lines import Look
from drivelab.charts.style import palette, tint
from drivelab.results.study import DriveRun

DASHES = ("-", "--", ":", "-.")
MARKERS = "os^Dv<>PXhp*"
_RIVAL_GREYS = ("#7B8592", "#A9B1BB", "#4F5965")


def _rivals(drive_run: DriveRun) -> list[DriveRun]:
    report = drive_run.study.settings.report
    coloured = {report.subject, *report.colours}
    every = drive_run.study.drive_runs
    return [each for each in every if report.subject and each.record.drive not in coloured]


def is_rival(drive_run: DriveRun) -> bool:
    return drive_run in _rivals(drive_run)


def colour_of(drive_run: DriveRun) -> str:
    """A chosen colour is that of the drive's last run; its earlier runs are paler."""
    report, every = drive_run.study.settings.report, drive_run.study.drive_runs
    if is_rival(drive_run):
        return _RIVAL_GREYS[0]
    taken = {tint(colour, 1) for colour in report.colours.values()}
    free = [colour for colour in palette() if colour not in taken] or palette()
    chosen = ({report.subject: free[0]} if report.subject else {}) | report.colours
    if colour := chosen.get(drive_run.record.drive):
        runs = [each for each in every if each.record.drive == drive_run.record.drive]
        return tint(colour, 1 - 0.65 * runs[::-1].index(drive_run) / max(len(runs) - 1, 1))
    others = [each for each in every if each.record.drive not in chosen]
    return free[others.index(drive_run) % len(free)]


def look_of(drive_run: DriveRun, *, with_markers: bool = False) -> Look:
    """The style of a drive's line among other drives'. Rivals differ in shade, dash and marker."""
    if not is_rival(drive_run):
        return Look(colour_of(drive_run), marker="o" if with_markers else "")
    place = _rivals(drive_run).index(drive_run)
    marker = MARKERS[(place + 1) % len(MARKERS)] if with_markers else ""
    grey = _RIVAL_GREYS[place % len(_RIVAL_GREYS)]
    return Look(grey, DASHES[place % len(DASHES)], marker, is_thin=True)


def own_looks(drive_run: DriveRun, count: int, *, with_markers: bool = False) -> list[Look]:
    """The styles of the lines in a chart of one drive."""
    first = palette()[0] if is_rival(drive_run) else colour_of(drive_run)
    colours = [first, *(each for each in palette() if each != first)]
    return [
        Look(colours[n % len(colours)], marker=MARKERS[n % len(MARKERS)] if with_markers else "")
        for n in range(count)
    ]
