"""Stored runs that name their drive and host."""

import json
import shutil

from project import ROOT

# None of these can be told by its form.
SERIALS, HOSTS = ("zq7first", "zq7second"), ("vaultone", "vaulttwo")


def identity(serial):
    return f"Acme-SSD-{serial}-0a1b2c"


def store(folder, serial, host):
    """A recorded run, as if it were of a device with this serial number on this host."""
    shutil.copytree(ROOT / "data/example/throttling/quick/road", folder / "road")

    def change(path, **more):
        path.write_text(json.dumps(json.loads(path.read_text()) | more))

    plan = folder / "road/plan.json"
    named = {"serial": serial, "identity": identity(serial)}
    change(
        plan,
        facts=json.loads(plan.read_text())["facts"] | named,
        location={"destroy": identity(serial)},
    )
    health = {"report": {"serial_number": serial, "smart_status": {"passed": True}}}
    for path in folder.glob("road/*/manifest.json"):
        machine = json.loads(path.read_text())["host"] | {"name": host}
        change(
            path, identity=identity(serial), host=machine, health_before=health, health_after=health
        )
