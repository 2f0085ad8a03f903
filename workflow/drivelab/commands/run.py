"""`drivelab run`: starts Snakemake on the shipped Snakefile."""

import argparse
import atexit
import gc
import os
import sys
from pathlib import Path

from drivelab.pipeline.failures import why_full
from drivelab.system import shipped
from drivelab.system.errors import DrivelabError
from drivelab.system.yaml_file import read_file

_HELP = """usage: drivelab run [--config KEY=VALUE ...] [--configfile FILE] [--directory DIR] [-n]

Measures what data/raw lacks, then makes results/report.html and results/report.pdf.
The settings are in config/config.yaml, and config/README.md explains them.

  drivelab run                                      the default: harmless, and a few minutes
  drivelab run --config scale=thorough              an hour's review, past the drive's cache
  drivelab run --config 'experiments=[rated,sync]'  only these experiments
  drivelab run --config run=after                   measure afresh, under a new name
  drivelab run --config 'compare=[before,after]'    compare stored runs; measures nothing
  drivelab run --configfile config/example.yaml     render the recorded example
  drivelab run --until measure                      only measure
  drivelab run results/report.html                  make the HTML, and no PDF

options:
  --config KEY=VALUE ...  override settings; put it last
  --configfile FILE       use these settings instead of config/config.yaml
  --directory DIR         work in another folder
  -n                      list the jobs, and run none; `drivelab plan` gives time and bytes

Snakemake's own log is in .snakemake/log, and --verbose prints it.
Every other option of Snakemake works too: see `snakemake --help`."""


def configure(parser: argparse.ArgumentParser) -> None:
    # With no option characters of our own, all of Snakemake's pass through.
    parser.prefix_chars = "\0"
    parser.add_argument("options", nargs=argparse.REMAINDER)


def _checked(options: list[str]) -> list[str]:
    """Catches bad settings and a full volume, for which Snakemake would print a traceback."""
    parser = argparse.ArgumentParser(prog="drivelab run", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", type=Path, default=[])
    parser.add_argument("--directory", "-d", type=Path, default=Path())
    given = parser.parse_known_args(options)[0]
    for path in given.configfile:
        read_file(path)
    for folder in (given.directory / name for name in ("", ".snakemake", "results")):
        if folder.exists() and not os.access(folder, os.W_OK):
            raise DrivelabError(
                f"{folder.absolute()} cannot be written. Correct its permissions, or work in "
                "another folder with `--directory`."
            )
    given.directory.mkdir(parents=True, exist_ok=True)
    if full := why_full(given.directory):
        raise DrivelabError(full)
    # Without its records, Snakemake would take old results for current, whatever has changed.
    if (given.directory / "results").is_dir() and not (given.directory / ".snakemake").exists():
        return ["--forceall", *options]
    return options


def main(arguments: argparse.Namespace) -> int:
    if {"-h", "--help"} & set(arguments.options):
        print(_HELP)
        return 0
    options = _checked(arguments.options)
    # Collecting garbage among Snakemake's imports takes a quarter of a run with nothing to do.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    from snakemake.cli import main as snakemake

    sys.argv = ["snakemake", "--snakefile", str(shipped.ROOT / "Snakefile"), *options]
    snakemake()
    return 0
