"""Running without a home folder that can be written, as in many containers and CI jobs."""

import atexit
import os
import shutil
import tempfile


def has_home() -> bool:
    return os.access(os.path.expanduser("~"), os.W_OK)  # noqa: PTH111 (pathlib's raises)


def replace_unusable_home() -> None:
    """If the home folder is unusable, give Snakemake, matplotlib and Quarto temporary caches."""
    if has_home():
        return
    folder = tempfile.mkdtemp(prefix="drivelab-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    for name in ("XDG_CACHE_HOME", "XDG_DATA_HOME", "MPLCONFIGDIR", "IPYTHONDIR"):
        os.environ.setdefault(name, folder)
