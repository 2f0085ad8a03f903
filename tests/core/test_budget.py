"""The default run's promise, from its plans: however fast the drive, and whatever its size."""

import pytest

from drivelab.plans.cost import cost, space_bytes
from drivelab.settings.model import default_experiments
from drivelab.units import GB, GIB, TB
from rig import plan_of

FOLDER = {"cannot": dict.fromkeys(["erase", "trim", "switch-discard", "encrypt"], "No.")}
ENCRYPTED = {"cannot": dict.fromkeys(["erase", "trim", "switch-discard"], "No.")}


@pytest.mark.parametrize("capacity", [32 * GB, 256 * GB, 8 * TB])
@pytest.mark.parametrize("facts", [FOLDER, ENCRYPTED | {"encryption": "LUKS"}])
def test_the_default_run_needs_2_gib_and_writes_30_gb_at_most(capacity, facts):
    plans = [plan_of(name, "quick", capacity, "folder", facts) for name in default_experiments()]
    conditions = [condition for plan in plans for condition in plan.conditions]
    total = cost(conditions)
    assert total.bounded
    assert 10 * GB < total.written_bytes <= 30 * GB
    assert space_bytes(conditions) <= 2 * GIB
