"""Where the files that come with drivelab are, in a checkout or an installed package."""

from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[1]
ROOT = LIBRARY / "_project" if (LIBRARY / "_project").is_dir() else LIBRARY.parents[1]
JOBS = ROOT / "workflow" / "jobs"
PUBLISHED = ROOT / "data" / "published"
TRACES = ROOT / "data" / "traces"


def run_command() -> str:
    """How the user starts a run in the working folder, for advice. Only a checkout has ./run."""
    return "./run" if Path.cwd().resolve() == ROOT else "drivelab run"
