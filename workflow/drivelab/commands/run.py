"""`drivelab run`."""

import argparse
import os
import sys
from typing import NoReturn

from drivelab import shipped


def configure(parser: argparse.ArgumentParser) -> None:
    # With no option characters of our own, all of Snakemake's pass through.
    parser.prefix_chars = "\0"
    parser.add_argument("options", nargs="*")


def main(arguments: argparse.Namespace) -> NoReturn:
    snakefile = str(shipped.ROOT / "Snakefile")
    command = [sys.executable, "-m", "snakemake", "--snakefile", snakefile, *arguments.options]
    os.execv(sys.executable, command)
