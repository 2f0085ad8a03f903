"""Where the rules leave their work, inside the working folder."""

from pathlib import Path

from drivelab.settings.model import Settings

RESULTS = Path("results")
TIDY = RESULTS / "tidy"
WORK = RESULTS / "work"
SETTINGS_FILE = WORK / "settings.json"
DRAWN_FILE = WORK / "exhibits.json"
SOURCES = WORK / "report"


def job_settings() -> Settings:
    """As the pipeline validated them."""
    return Settings.model_validate_json(SETTINGS_FILE.read_bytes())
