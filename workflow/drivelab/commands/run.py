"""`drivelab run`."""

import argparse
import atexit
import gc
import sys

from drivelab import shipped


def configure(parser: argparse.ArgumentParser) -> None:
    # With no option characters of our own, all of Snakemake's pass through.
    parser.prefix_chars = "\0"
    parser.add_argument("options", nargs=argparse.REMAINDER)


def main(arguments: argparse.Namespace) -> int:
    # Collecting garbage among Snakemake's imports takes a quarter of a run with nothing to do.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    from snakemake.cli import main as snakemake

    sys.argv = ["snakemake", "--snakefile", str(shipped.ROOT / "Snakefile"), *arguments.options]
    snakemake()
    return 0
