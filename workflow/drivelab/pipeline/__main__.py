"""`python -m drivelab.pipeline STAGE ...`: the command of every rule."""

import argparse
import gc
import os
import sys
from importlib import import_module
from pathlib import Path

from drivelab.pipeline.failures import keep_log, record_failure
from drivelab.system.errors import described, guard_streams
from drivelab.system.locks import hold_machine
from drivelab.system.stopping import end_with_pipeline


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m drivelab.pipeline")
    parser.add_argument("stage", help="a function of drivelab.pipeline.stages")
    parser.add_argument("names", nargs="*", help="of a drive, experiments or a table")
    parser.add_argument("--settings", help="those that the stage uses, as JSON")
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--confirm")
    parser.add_argument("--token")
    for option in ("--tidy", "--conclusions", "--input"):
        parser.add_argument(option, nargs="*", type=Path, default=[])
    parser.add_argument("--output", nargs="+", required=True, metavar="NAME=PATH")
    job = parser.parse_args()
    named = (each.partition("=") for each in job.output)
    job.output = argparse.Namespace(**{name: Path(path) for name, _, path in named})
    try:
        guard_streams()
        end_with_pipeline()
        # What tidying prints may quote any imported file.
        keep_log(job.log, with_stderr=job.stage != "tidy")
        if job.stage != "measure":
            hold_machine(alone=False)
            # Imports are much of a short job. Spare them idle threads and garbage collection.
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
            gc.set_threshold(200_000)
        getattr(import_module("drivelab.pipeline.stages"), job.stage)(job)
    except Exception as error:
        record_failure(described(error))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    gc.freeze()


if __name__ == "__main__":
    main()
