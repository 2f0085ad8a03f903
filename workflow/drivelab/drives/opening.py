"""From settings to the drive that they name."""

from drivelab.drives.base import Drive
from drivelab.drives.settings import DriveSettings, SimulatorParameters
from drivelab.simulator.models import model_named
from drivelab.values.schema import Strict
from drivelab.values.units import MB


def open_drive(settings: DriveSettings) -> Drive:
    # Imported late, so that a folder needs nothing of what the other kinds need.
    if settings.kind == "folder":
        from drivelab.drives.folder.drive import FolderDrive

        return FolderDrive(settings)
    if settings.kind == "device":
        from drivelab.drives.device.drive import DeviceDrive

        return DeviceDrive(settings)
    if settings.kind == "simulated":
        from drivelab.drives.simulated import SimulatedDrive

        return SimulatedDrive(settings)
    from drivelab.drives.emulated import EmulatedDrive

    return EmulatedDrive(settings)


def model_parameters(settings: DriveSettings) -> Strict:
    """An emulated or simulated drive's parameters, with the defaults. Raises ValueError."""
    if settings.simulated is not None:
        model_named(settings.simulated)
        return SimulatorParameters.model_validate(settings.parameters)
    from drivelab.emulator.models import resolve

    return resolve(settings.emulated or "", settings.parameters)


def rated_speed(settings: DriveSettings) -> float | None:
    """The expected sequential write speed in bytes a second, where the settings give one."""
    if settings.spec.rated_write_mb_s:
        return settings.spec.rated_write_mb_s * MB
    if settings.simulated:
        return model_named(settings.simulated).lasting_write_speed
    return model_parameters(settings).model_dump()["write_speed"] if settings.emulated else None
