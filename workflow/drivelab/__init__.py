"""Turns a drive into a reproducible review. docs/notebooks.md describes the public API."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from drivelab.api import Results, load

__all__ = ["Results", "load"]


def __getattr__(name: str) -> Any:
    # On demand, so that the command line and the measuring process start without pandas.
    if name not in __all__:
        raise AttributeError(f"module 'drivelab' has no attribute {name!r}")
    from drivelab import api

    return getattr(api, name)
