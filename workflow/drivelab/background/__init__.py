"""The exhibits that need no experiment: diagrams, a model, specifications and prices."""

from drivelab.analysis.exhibit import Background

BACKGROUND: list[Background] = []
