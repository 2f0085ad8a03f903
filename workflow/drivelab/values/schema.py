"""Building blocks for validated settings and stored records, and their errors in words."""

import difflib
import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from drivelab.values.units import parse_duration, parse_size

type Basis = Literal["measured", "imported", "emulated", "modelled", "published"]
type Scale = Literal["smoke", "quick", "thorough", "review"]


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)

    def replace(self, **changes: object) -> Self:
        """A copy with these fields changed. They are not validated."""
        return self.model_copy(update=changes)


class Strict(_Frozen):
    """Something that a user writes: an unknown key is a mistake."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class Record(_Frozen):
    """Something that we store: a field added later needs a default, so that old data opens."""


def _plain_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w.+-]{0,63}", name):
        raise ValueError(
            f"{name!r} cannot be a folder name; use up to 64 letters, digits, '-', '_' or '.', "
            "starting with a letter or digit (a drive's free text goes in `label`)"
        )
    return name


def _as_typed(value: object) -> object:
    """YAML reads `yes` and `no` as truth values."""
    return ("yes" if value else "no") if isinstance(value, bool) else value


Text = Annotated[str, BeforeValidator(_as_typed), Field(min_length=1, max_length=200)]
Size = Annotated[int, BeforeValidator(parse_size), Field(gt=0)]
Duration = Annotated[float, BeforeValidator(parse_duration)]
Name = Annotated[str, AfterValidator(_plain_name)]


def suggestion(word: str, known: Iterable[str]) -> str:
    known = list(known)
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f"did you mean `{close[0]}`?" if close else f"use one of: {', '.join(known)}"


def _models_in(annotation: object) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [model for argument in get_args(annotation) for model in _models_in(argument)]


def _keys_at(model: type[BaseModel], location: Sequence[int | str]) -> list[str]:
    for key in location:
        field = model.model_fields.get(str(key))
        if field and (inner := _models_in(field.annotation)):
            model = inner[0]
    return list(model.model_fields)


def explain(error: ValidationError, model: type[BaseModel], under: str = "") -> list[str]:
    lines = []
    for fault in error.errors():
        location = [part for part in fault["loc"] if part != "[key]"]
        parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
        key = (under + "".join(parts)).lstrip(".")
        match fault["type"]:
            case "extra_forbidden":
                known = _keys_at(model, location[:-1])
                text = f"unknown key; {suggestion(str(location[-1]), known)}"
            case "missing":
                text = "is missing; add it"
            case "value_error":
                text = str(fault["ctx"]["error"])
            case "model_type" | "dict_type":
                text = f"should be `key: value` pairs, not {fault['input']!r}"
            case "list_type":
                text = "should be a list; start each entry with `- `"
            case "path_type":
                text = f"should be a path, not {fault['input']!r}; put it in quotes"
            case _:
                text = f"{fault['msg'].removeprefix('Input ')}, not {fault['input']!r}"
        lines.append(f"{key}: {text}" if key else text)
    return lines
