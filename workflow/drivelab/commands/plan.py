"""`drivelab plan`: what a run would measure, write and destroy."""

import argparse
import os
from pathlib import Path

import yaml

from drivelab.measure.agenda import Agenda
from drivelab.measure.preview import preview
from drivelab.measure.this_machine import is_this_machine
from drivelab.pipeline.preflight import check_stored, errors_named_for
from drivelab.settings.reading import read_settings
from drivelab.system.errors import DrivelabError


def add_settings_options(parser: argparse.ArgumentParser) -> None:
    many = {"nargs": "+", "action": "extend", "default": []}
    parser.add_argument("--configfile", type=Path, metavar="FILE", help="settings to use", **many)  # type: ignore[arg-type]
    parser.add_argument("--config", "-C", metavar="KEY=VALUE", help="settings to override", **many)  # type: ignore[arg-type]
    parser.add_argument("--directory", "-d", type=Path, help="the working folder")


def configure(parser: argparse.ArgumentParser) -> None:
    add_settings_options(parser)
    parser.add_argument("--brief", action="store_true", help="totals only, without the steps")


def _override(text: str) -> tuple[str, object]:
    key, equals, value = text.partition("=")
    try:
        if equals:
            return key, yaml.load(value, yaml.BaseLoader)
    except yaml.YAMLError:
        pass
    raise DrivelabError(f"--config takes KEY=VALUE, such as scale=review, not {text!r}.")


def overrides_in(arguments: argparse.Namespace) -> dict[str, object]:
    return dict(map(_override, arguments.config))


def main(arguments: argparse.Namespace) -> int:
    files = [path.absolute() for path in arguments.configfile]
    if arguments.directory:
        arguments.directory.mkdir(parents=True, exist_ok=True)
        os.chdir(arguments.directory)
    settings = read_settings(files, overrides_in(arguments))
    check_stored(settings)
    for drive in settings.drives:
        agenda = Agenda(settings, drive)
        if agenda.has_work and not is_this_machine(drive.host):
            print(f"{drive.name}: is on {drive.host}; run `drivelab plan` there to see its plan")
            continue
        with errors_named_for(drive):
            print(preview(agenda, detailed=not arguments.brief))
        if agenda.has_work:
            try:
                agenda.check_drive()
            except DrivelabError as error:
                print(f"  As things stand, a run would be refused. {error}")
    return 0
