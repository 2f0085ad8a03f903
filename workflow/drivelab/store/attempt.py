"""The folders of the raw store: `<drive>/<run>/<experiment>[@attempt]/<condition>/`."""

import hashlib
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from drivelab.plans.plan import Condition
from drivelab.store.records import FORMAT_VERSION, Manifest, StoredPlan
from drivelab.store.upgrade import upgraded_manifest, upgraded_plan
from drivelab.system.errors import DrivelabError

PLAN, MANIFEST, _CHECKPOINT = "plan.json", "manifest.json", "checkpoint.json"


class DamageError(DrivelabError):
    """A stored file is not as it was written."""

    def __init__(self, path: Path, fault: str) -> None:
        super().__init__(f"{path} {fault}. Restore it from a copy.")
        self.path, self.fault = path, fault


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _write(path: Path, record: StoredPlan | Manifest) -> None:
    draft = path.with_name(f".{path.name}.partial")
    draft.write_text(record.model_dump_json(indent=1) + "\n", encoding="utf-8")
    _sync(draft)
    draft.replace(path)
    _sync(path.parent)


def _read[R: (StoredPlan, Manifest)](path: Path, model: type[R]) -> R:
    try:
        values = json.loads(path.read_bytes())
        if values["format_version"] > FORMAT_VERSION:
            raise DrivelabError(
                f"{path} has format {values['format_version']}, and this drivelab reads up to "
                f"{FORMAT_VERSION}. Update drivelab."
            )
        upgraded = upgraded_plan if model is StoredPlan else upgraded_manifest
        return model.model_validate(upgraded(values))
    except OSError as error:
        raise DamageError(path, f"cannot be read ({error.strerror})") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        raise DamageError(path, "is damaged") from None


def file_checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _is_intact(path: Path, checksum: str) -> bool:
    if path.suffix == ".fio" and path.is_file() and file_checksum(path) != checksum:
        # The only text with a checksum. git's autocrlf may have changed its line ends.
        return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() == checksum
    return path.is_file() and file_checksum(path) == checksum


@dataclass(frozen=True)
class Attempt:
    """One attempt at one experiment, in one run of one drive."""

    run_folder: Path
    name: str
    number: int = 1

    @property
    def folder(self) -> Path:
        return self.run_folder / (self.name if self.number == 1 else f"{self.name}@{self.number}")

    def stored_plan(self) -> StoredPlan | None:
        path = self.folder / PLAN
        return _read(path, StoredPlan) if path.exists() or self.finished() else None

    def finished(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("[!.]*") if path.is_dir())

    def unfinished(self, stored: StoredPlan) -> list[Condition]:
        finished = self.finished()
        return [each for each in stored.plan.conditions if each.name not in finished]

    def store_plan(self, stored: StoredPlan) -> None:
        if self.finished():
            raise DrivelabError(f"{self.folder} already holds measurements. Choose a new `run`.")
        for partial in self.folder.glob(".*.partial/"):
            shutil.rmtree(partial)
        self.folder.mkdir(parents=True, exist_ok=True)
        _write(self.folder / PLAN, stored)

    def is_damaged(self) -> bool:
        """Whether its plan is lost, so that it can be neither reported nor finished."""
        try:
            self.stored_plan()
        except DamageError:
            return True
        return False

    def readable_plan(self) -> StoredPlan | None:
        """The stored plan, or None if it is missing or damaged."""
        try:
            return self.stored_plan()
        except DamageError:
            return None

    def manifest(self, condition: str) -> Manifest:
        return _read(self.folder / condition / MANIFEST, Manifest)

    def open(self, condition: str) -> tuple[Manifest, dict[str, Path]]:
        """A finished condition's manifest, and the files that it lists, checked. Read no others."""
        folder, manifest = self.folder / condition, self.manifest(condition)
        for name, checksum in manifest.checksums.items():
            if not _is_intact(folder / name, checksum):
                raise DamageError(folder / name, "is missing, or has changed since it was measured")
        return manifest, {name: folder / name for name in manifest.checksums}

    def partial(self, condition: str) -> Path:
        return self.folder / f".{condition}.partial"

    def begin(self, condition: str) -> None:
        shutil.rmtree(self.partial(condition), ignore_errors=True)
        self.partial(condition).mkdir()

    def is_paused(self, condition: str) -> bool:
        return (self.partial(condition) / _CHECKPOINT).exists()

    def pause(self, manifest: Manifest) -> None:
        for path in self.partial(manifest.condition).iterdir():
            _sync(path)
        _write(self.partial(manifest.condition) / _CHECKPOINT, manifest)

    def resume(self, condition: str) -> Manifest:
        """Read and delete the checkpoint. If this try fails, the files that it needs are gone."""
        path = self.partial(condition) / _CHECKPOINT
        manifest = _read(path, Manifest)
        path.unlink()
        return manifest

    def finish(self, manifest: Manifest) -> None:
        partial = self.partial(manifest.condition)
        files = sorted(partial.iterdir())
        for path in files:
            _sync(path)
        checksums = {path.name: file_checksum(path) for path in files}
        _write(partial / MANIFEST, manifest.replace(checksums=checksums))
        partial.rename(self.folder / manifest.condition)
        _sync(self.folder)


def attempts_in(run_folder: Path) -> list[Attempt]:
    """Every stored attempt of a run, earliest first."""
    found = []
    for folder in run_folder.glob("[!.]*/"):
        name, _, number = folder.name.partition("@")
        is_ours = (folder / PLAN).exists() or any(folder.glob(f"*/{MANIFEST}"))
        if is_ours and (not number or number.isdecimal()):
            found.append(Attempt(run_folder, name, int(number or 1)))
    return sorted(found, key=lambda attempt: (attempt.number, attempt.name))
