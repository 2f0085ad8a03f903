"""`drivelab run`."""

import argparse
import atexit
import gc
import sys
from pathlib import Path

from drivelab import shipped
from drivelab.settings.yaml_file import read_file


def configure(parser: argparse.ArgumentParser) -> None:
    # With no option characters of our own, all of Snakemake's pass through.
    parser.prefix_chars = "\0"
    parser.add_argument("options", nargs=argparse.REMAINDER)


def _check_files(options: list[str]) -> None:
    """Snakemake opens settings files before we see them, and fails with a traceback."""
    parser = argparse.ArgumentParser(prog="drivelab run", add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="+", type=Path, default=[])
    for path in parser.parse_known_args(options)[0].configfile:
        read_file(path)


def main(arguments: argparse.Namespace) -> int:
    _check_files(arguments.options)
    # Collecting garbage among Snakemake's imports takes a quarter of a run with nothing to do.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    from snakemake.cli import main as snakemake

    sys.argv = ["snakemake", "--snakefile", str(shipped.ROOT / "Snakefile"), *arguments.options]
    snakemake()
    return 0
