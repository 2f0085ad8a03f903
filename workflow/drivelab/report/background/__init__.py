"""The exhibits that need no experiment: diagrams, drives, machines and prices."""

from drivelab.analysis.exhibit import Background
from drivelab.report.background.diagrams import DIAGRAMS
from drivelab.report.background.drives import DRIVES
from drivelab.report.background.machines import MACHINES
from drivelab.report.background.prices import PRICES

BACKGROUND: list[Background] = [*DRIVES, *MACHINES, *DIAGRAMS, *PRICES]
