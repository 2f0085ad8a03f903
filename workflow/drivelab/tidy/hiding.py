"""Takes serial numbers and host names out of a run's record, which is published."""

import re

from drivelab.drives.base import Facts, Health
from drivelab.results.tables import RunRecord, Setup
from drivelab.values.identifiers import Identifiers

# The parts of a job file that are free text or a path. Its other options decide what is comparable.
_FREE_TEXT = re.compile(r"[;#].*|\b(?:description|filename|directory) *=.*")


def public_job(text: str, identifiers: Identifiers) -> str:
    identifiers.learn(text)
    return _FREE_TEXT.sub(lambda match: identifiers.hide(identifiers.hide_paths(match[0])), text)


def public_facts(facts: Facts, identifiers: Identifiers) -> Facts:
    serial = facts.serial and identifiers.stand_in("serial", facts.serial)
    # A device's identity spells out its serial number.
    return facts.replace(serial=serial, identity="")


def without_report(health: Health | None) -> Health | None:
    """smartctl's whole report names the drive in many ways."""
    return health and health.replace(report={})


def hidden(record: RunRecord, identifiers: Identifiers) -> RunRecord:
    """A run's record without identifiers. Share `identifiers` between runs, to keep hosts apart."""
    host = record.host
    identifiers.add("host", host.name if host else None)
    identifiers.add("serial", record.facts.serial if record.facts else None)

    def setup(own: Setup) -> Setup:
        jobs, parameters = own.jobs, own.parameters
        if text := parameters.get("job_text"):
            public = public_job(text, identifiers)
            jobs = {name: public if each == text else each for name, each in jobs.items()}
            parameters = parameters | {"job_text": public}
        facts = public_facts(own.facts, identifiers)
        return own.replace(facts=facts, jobs=jobs, parameters=parameters)

    return record.replace(
        facts=record.facts and public_facts(record.facts, identifiers),
        host=(host and host.replace(name=identifiers.stand_in("host", host.name))),
        health_before=without_report(record.health_before),
        health_after=without_report(record.health_after),
        setups={name: setup(own) for name, own in record.setups.items()},
    )
