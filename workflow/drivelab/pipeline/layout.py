"""Where the rules leave their work, inside the working folder."""

from pathlib import Path

from drivelab.settings.model import Settings

RESULTS = Path("results")
TIDY = RESULTS / "tidy"
SETTINGS_FILE = RESULTS / "work" / "settings.json"
DRAWN_FILE = RESULTS / "work" / "exhibits.json"
SOURCES = RESULTS / "work" / "report"


def job_settings() -> Settings:
    """As the pipeline validated them."""
    return Settings.model_validate_json(SETTINGS_FILE.read_bytes())
