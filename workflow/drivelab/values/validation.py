"""Validation errors as sentences that name the key and the remedy."""

import difflib
from collections.abc import Iterable, Sequence
from typing import get_args

from pydantic import BaseModel, ValidationError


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
