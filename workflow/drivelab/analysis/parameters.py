"""An experiment's stored parameters, in words."""

from collections.abc import Callable, Mapping
from typing import Any, get_args, get_type_hints

from drivelab.values.schema import Strict
from drivelab.values.units import format_duration, format_size, parse_duration, parse_size
from drivelab.values.words import listed

type _Writer = Callable[[float], str]
_WRITERS: dict[object, _Writer] = {parse_size: format_size, parse_duration: format_duration}


def _writer(hint: Any) -> _Writer | None:
    """A parameter is a size or a duration if its type, at any depth, parses one."""
    own = _WRITERS.get(getattr(hint, "func", None))
    return own or next(filter(None, map(_writer, get_args(hint))), None)


def _shown(value: Any, write: _Writer | None) -> str:
    if isinstance(value, list):
        return listed(_shown(each, write) for each in value) or "none"
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_shown(value[key], None)}" for key in value) or "none"
    if isinstance(value, str):
        # Paths may name people and machines, so only their last part is printed.
        return value.rsplit("/", 1)[-1] if "\n" not in value else "(below)"
    if value is None or isinstance(value, bool):
        return {None: "none", True: "yes", False: "no"}[value]
    return write(value) if write else f"{value:.12g}"


def parameters_in_words(model: type[Strict], stored: Mapping[str, Any]) -> dict[str, str]:
    hints = get_type_hints(model, include_extras=True)
    return {
        key.replace("_", " ").capitalize(): _shown(value, _writer(hints.get(key)))
        for key, value in stored.items()
    }
