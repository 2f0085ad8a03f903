"""What a run prints in place of Snakemake's own log, which .snakemake/log still holds."""

import logging
import sys

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent

from drivelab.pipeline.failures import STOPPED, why_ended

_TARGET = "all"
"""The default rule, which does no work."""
_ROUTINE_EVENTS = {
    LogEvent.WORKFLOW_STARTED,
    LogEvent.RESOURCES_INFO,
    LogEvent.JOB_STARTED,
    LogEvent.JOB_FINISHED,
    LogEvent.PROGRESS,
}
# These have no event of their own. A message that is not listed is shown.
_ROUTINE_MESSAGES = (
    "Assuming unrestricted shared filesystem",
    "Building DAG",
    "Using shell",
    "Select jobs",
    "Touching output",
    "Complete log",
    "Elapsed time",
    "host: ",
)


class LogHandler(LogHandlerBase):  # type: ignore[misc]
    """A line for each job, and one message for a failure that drivelab can explain."""

    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        # Otherwise a full volume would give a traceback for each line of Snakemake's log file.
        logging.raiseExceptions = False
        self._jobs = self._started = 0
        self._has_ended = False

    def emit(self, record: logging.LogRecord) -> None:
        if text := self._text(record):
            stream = sys.stdout if self.common_settings.stdout else sys.stderr
            print(f"{text}\n", end="", file=stream, flush=True)

    def _text(self, record: logging.LogRecord) -> str:
        if self._has_ended:
            return ""
        if (STOPPED.is_set() or record.levelno >= logging.ERROR) and (reason := why_ended()):
            self._has_ended = True
            return f"\ndrivelab: {reason}"
        fields = vars(record)
        event = fields.get("event")
        if not self.common_settings.verbose:
            if event in _ROUTINE_EVENTS or record.getMessage().startswith(_ROUTINE_MESSAGES):
                return ""
            if event == LogEvent.RUN_INFO and not self.common_settings.dryrun:
                counts = fields.get("stats", {})
                self._jobs = counts.get("total", self._jobs) - counts.get(_TARGET, 0)
                return ""
            if event == LogEvent.JOB_INFO and not self.common_settings.dryrun:
                if fields["rule_name"] == _TARGET:
                    return ""
                self._started += 1
                what = fields["rule_msg"] or f"Running rule {fields['rule_name']}"
                return f"[{self._started}/{max(self._jobs, self._started)}] {what}"
        return str(self.format(record))
