"""Reads a YAML settings file, keeping names that look like numbers or dates as written."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from drivelab.system.errors import DrivelabError

# What web pages and word processors put for a space. To YAML they are letters.
_ODD_SPACE = re.compile("[\xa0\u2000-\u200b\u202f\u205f\u3000]")


class _Literal(yaml.SafeLoader):  # type: ignore[misc]
    """Keeps `1.10`, `007` and `2026-01-31` as written; the models convert what is a number."""


def _as_written(loader: Any, node: Any) -> object:
    if node.tag.endswith("timestamp"):
        return node.value
    number = yaml.SafeLoader.yaml_constructors[node.tag](loader, node)
    return number if str(number) == node.value else node.value


for _kind in ("int", "float", "timestamp"):
    _Literal.add_constructor(f"tag:yaml.org,2002:{_kind}", _as_written)


def _repeated_keys(node: Any) -> Iterator[Any]:
    if isinstance(node, yaml.MappingNode):
        names = [key.value for key, _ in node.value]
        for position, (key, value) in enumerate(node.value):
            if key.value in names[:position]:
                yield key
            yield from _repeated_keys(value)
    elif isinstance(node, yaml.SequenceNode):
        for item in node.value:
            yield from _repeated_keys(item)


def _refuse_odd_spaces(path: Path, data: bytes) -> None:
    """Refuse a space such as a no-break space where YAML needs a plain one. Text may hold them."""
    text = yaml.reader.Reader(data).buffer[:-1]
    if not _ODD_SPACE.search(text):
        return
    try:
        tokens = list(yaml.scan(_ODD_SPACE.sub(" ", text)))
    except yaml.YAMLError:
        return  # a fault of another kind, or text that needs them
    masked = list(text)
    for token in (each for each in tokens if isinstance(each, yaml.ScalarToken)):
        start, end = token.start_mark.index, token.end_mark.index
        # A title's words may end in one, where it does no harm.
        end += " " in token.value
        masked[start:end] = re.sub(".", "x", text[start:end])
    for number, line in enumerate("".join(masked).split("\n"), 1):
        if odd := _ODD_SPACE.search(line.partition("#")[0]):
            raise DrivelabError(
                f"{path}, line {number}: character {odd.start() + 1} is a "
                f"{unicodedata.name(odd[0]).lower()}, as pasted from a web page. "
                "Replace each with a plain space."
            )


def read_file(path: Path, *, literally: bool = True) -> dict[str, Any]:
    try:
        data = path.read_bytes()
        _refuse_odd_spaces(path, data)
        loader = (_Literal if literally else yaml.SafeLoader)(data)
        document = loader.get_single_node()
        repeated = next(_repeated_keys(document), None)
        values = (document and loader.construct_document(document)) or {}
    except OSError as error:
        raise DrivelabError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except yaml.reader.ReaderError:
        raise DrivelabError(f"{path} is not plain UTF-8 text. Save it as UTF-8.") from None
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise DrivelabError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: this is not valid YAML "
            f"({getattr(error, 'problem', error)}). Indent with spaces, and put text that holds "
            "`:` or `#` in quotes."
        ) from None
    if repeated:
        line = repeated.start_mark.line + 1
        raise DrivelabError(f"{path}, line {line}: `{repeated.value}` is set twice. Keep one.")
    if not isinstance(values, dict):
        raise DrivelabError(f"{path} should hold `key: value` lines, such as `scale: quick`.")
    if "confirm" in values:
        raise DrivelabError(
            f"{path}: `confirm` does not belong in a file, or old settings could erase a drive by "
            "themselves. Remove it, and add `--config confirm=RUN` to the command."
        )
    return values
