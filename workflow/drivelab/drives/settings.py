"""The settings that say where a drive is, and what cannot be detected about it."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from drivelab.values.schema import Name, Size, Strict, Text

type Kind = Literal["folder", "device", "emulated", "simulated", "imported"]
KINDS: tuple[Kind, ...] = ("folder", "device", "emulated", "simulated", "imported")
type DriveClass = Literal[
    "nvme-gen5",
    "nvme-gen4",
    "nvme-gen3",
    "apple-ssd",
    "sas-ssd",
    "sata-ssd",
    "usb-ssd",
    "hdd",
    "usb-flash",
    "emmc",
    "sd-card",
]
_ONLY_FOR = {
    "encrypted_folder": ["folder"],
    "nocow": ["folder"],
    "destroy": ["device"],
    "erase": ["device"],
    "parameters": ["emulated", "simulated"],
}


class Specification(Strict):
    """The maker's figures. They are shown in the report, and change freely."""

    model: str | None = None
    controller: str | None = None
    drive_class: DriveClass | None = None
    """The class of drives to compare it with, where its link does not tell."""
    capacity: Size | None = None
    """The capacity as sold, for the price of a GB where the whole drive is not seen."""
    flash: Size | None = None
    rated_read_mb_s: float | None = Field(default=None, gt=0)
    rated_write_mb_s: float | None = Field(default=None, gt=0)
    rated_read_iops: float | None = Field(default=None, gt=0)
    rated_write_iops: float | None = Field(default=None, gt=0)
    endurance: Size | None = None
    """The total bytes written (TBW) for which it is rated."""
    price: str | None = None
    rows: dict[Text, Text] = {}
    """A reviewer's own, such as the warranty."""


class SimulatorParameters(Strict):
    seed: int = Field(default=1, ge=0)
    """The seed of the simulated noise."""


class MemberNames(Strict):
    fast: str
    slow: str


class DriveSettings(Strict):
    name: Name
    label: str | None = Field(default=None, max_length=200)
    host: Name | None = None

    folder: Path | None = None
    encrypted_folder: Path | None = None
    nocow: bool = True
    """On btrfs: turn copy-on-write, checksums and compression off for our own files."""

    device: Path | None = None
    destroy: str | None = None
    erase: Literal["auto", "discard", "ata-secure-erase"] = "auto"

    emulated: str | None = None
    simulated: str | None = None
    parameters: dict[str, Any] = {}

    imported: Path | None = None

    members: MemberNames | None = None
    """A hybrid volume's member devices, where they cannot be found."""
    members_alone: MemberNames | None = None
    """The names of other listed drives that stand for each member by itself."""
    spec: Specification = Specification()

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        given = [kind for kind in KINDS if getattr(self, kind) is not None]
        if len(given) != 1:
            found = " and ".join(given) or "none"
            raise ValueError(f"give exactly one of {', '.join(KINDS)} (found {found})")
        for key, kinds in _ONLY_FOR.items():
            is_set = getattr(self, key) != type(self).model_fields[key].default
            if is_set and self.kind not in kinds:
                owners = " or ".join(f"`{kind}`" for kind in kinds)
                raise ValueError(f"`{key}` belongs to a drive with {owners}; remove it")
        return self

    @property
    def kind(self) -> Kind:
        return next(kind for kind in KINDS if getattr(self, kind) is not None)
