"""Copies a rule's files to a folder that users open, and spares theirs.

Snakemake empties a folder that is a rule's output, so all of those are in results/work.
"""

import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from drivelab.store.attempt import file_checksum

_RECORD, _PARTIAL = ".drivelab-checksums.json", ".drivelab-partial"

type _Checksums = set[tuple[str, str]]
"""Each file's path within its folder, and its checksum."""


def _checksum(path: Path) -> str:
    """A file's checksum. Empty for a link, folder or unreadable file: we made none of those."""
    with suppress(OSError):
        return file_checksum(path) if path.is_file() and not path.is_symlink() else ""
    return ""


def _visible(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("[!.]*") if path.is_file())


def _files(folder: Path) -> _Checksums:
    return {(str(path.relative_to(folder)), _checksum(path)) for path in _visible(folder)}


def _recorded(target: Path) -> _Checksums:
    try:
        return {(name, digest) for name, digest in json.loads((target / _RECORD).read_bytes())}
    except (OSError, ValueError, TypeError):
        return set()


def _record(target: Path, files: _Checksums) -> None:
    (target / _PARTIAL).write_text(json.dumps(sorted(files)), "utf-8")
    (target / _PARTIAL).replace(target / _RECORD)


def restore_record(sources: Iterable[Path], target: Path) -> None:
    """Make a lost record again from the originals. Call it before a rule replaces them."""
    if target.is_dir() and not _recorded(target):
        _record(target, set().union(*map(_files, sources)))


def _free_name(target: Path, name: str, ours: _Checksums) -> str:
    """`name`, with `.new` before its suffix if a user's file has that name."""
    path = Path(name)
    while os.path.lexists(target / path) and (str(path), _checksum(target / path)) not in ours:
        path = path.with_suffix(f".new{path.suffix}")
    return str(path)


def publish(source: Path, target: Path, *, always_replace: bool = False) -> dict[str, str]:
    """Make `target` hold the files of `source`, and none of our earlier ones.

    A file there is ours only while it has the content that we gave it. Where any other has one of
    our names, it stays, and ours gets another name, unless `always_replace` is set. Returns those
    other names.
    """
    target.mkdir(parents=True, exist_ok=True)
    earlier, new = _recorded(target), _files(source)
    names = {
        name: name if always_replace else _free_name(target, name, earlier | {(name, digest)})
        for name, digest in new
    }
    published = {(names[name], digest) for name, digest in new}
    # Both, so that a run after a kill knows each file as ours, whether replaced yet or not.
    _record(target, earlier | published)
    dropped = {name for name, _ in earlier} - set(names.values())
    for path in _visible(target):
        name = str(path.relative_to(target))
        if name in dropped and (name, _checksum(path)) in earlier:
            path.unlink()
            with suppress(OSError):
                os.removedirs(path.parent)
    for name, public in names.items():
        (target / public).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / name, target / _PARTIAL)
        (target / _PARTIAL).replace(target / public)
    _record(target, published)
    return {name: public for name, public in sorted(names.items()) if public != name}
