"""Takes serial numbers and host names out of a run's record, which is published."""

import re

from drivelab.drives.base import Facts, Health
from drivelab.results.records import RunRecord, Setup
from drivelab.values.identifiers import Identifiers

# The parts of a job file that are free text or a path. Its other options decide what is comparable.
_FREE_TEXT = re.compile(r"[;#].*|\b(?:description|filename|directory) *=.*")


def hidden(record: RunRecord, identifiers: Identifiers) -> RunRecord:
    """Give all of a drive's runs one `identifiers`, so that another drive or host still shows."""
    host = record.host
    identifiers.add("host", host.name if host else None)
    identifiers.add("serial", record.facts.serial if record.facts else None)

    def facts(known: Facts) -> Facts:
        serial = known.serial and identifiers.stand_in("serial", known.serial)
        # A device's identity spells out its serial number.
        return known.model_copy(update={"serial": serial, "identity": ""})

    def health(reading: Health | None) -> Health | None:
        return reading and reading.model_copy(update={"report": {}})

    def setup(own: Setup) -> Setup:
        jobs, parameters = own.jobs, own.parameters
        if text := parameters.get("job_text"):
            identifiers.learn(text)
            public = _FREE_TEXT.sub(lambda match: identifiers.hide(match[0]), text)
            jobs = {name: public if each == text else each for name, each in jobs.items()}
            parameters = parameters | {"job_text": public}
        return own.model_copy(
            update={"facts": facts(own.facts), "jobs": jobs, "parameters": parameters}
        )

    return record.model_copy(
        update={
            "facts": record.facts and facts(record.facts),
            "host": host
            and host.model_copy(update={"name": identifiers.stand_in("host", host.name)}),
            "health_before": health(record.health_before),
            "health_after": health(record.health_after),
            "setups": {name: setup(own) for name, own in record.setups.items()},
        }
    )
