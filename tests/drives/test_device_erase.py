"""Decisions about erasing, on made-up answers in the tools' formats. No drive is involved."""

import json
import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from drivelab.drives.device import erase
from drivelab.drives.linux.inventory import BlockDevice
from drivelab.system.errors import DrivelabError
from loop_devices import device_drive
from platforms.programs import install

SATA = BlockDevice("absent", "x", 2**30, 512, "SSD", "S1", "1", "SATA", True, True, False)
NVME = replace(SATA, name="absentn1", link="NVMe")


def identification(*states):
    def line(state, text=""):
        return f"\t{'' if state in states else 'not'}\t{state}{text}\n"

    return (
        "Commands/features:\n\t   *\tSecurity Mode feature set\n"
        "Security: \n\tMaster password revision code = 65534\n"
        + "".join(map(line, ("supported", "enabled", "locked", "frozen")))
        + line("expired", ": security count")
        + "\t\tsupported: enhanced erase\n\t2min for SECURITY ERASE UNIT.\nChecksum: correct\n"
    )


class Hdparm:
    def __init__(self, *states, failing=None):
        self.states, self.failing, self.actions = set(states), failing, []

    def __call__(self, *command, **_):
        if "-I" in command:
            return identification(*self.states)
        action = command[3].removeprefix("--security-")
        self.actions.append(action)
        if action == self.failing:
            raise DrivelabError("Input/output error")
        if action == "set-pass":
            self.states.add("enabled")
        elif action in ("erase", "disable") and self.failing != "silently":
            self.states.discard("enabled")
        return ""


@pytest.fixture(autouse=True)
def as_administrator(monkeypatch):
    for module in (erase, erase):
        monkeypatch.setattr(module, "is_administrator", lambda: True)
    monkeypatch.setattr(erase, "find_tool", str)


@pytest.mark.parametrize(
    ("link", "states", "reason"),
    [
        ("USB", ["supported"], "connected by USB"),
        (None, ["supported"], "unknown link"),
        ("SATA", [], "does not offer"),
        ("SATA", ["supported", "frozen"], "frozen.*Suspend"),
        ("SATA", ["supported", "enabled", "locked"], "--security-unlock drivelab"),
        ("SATA", ["supported", "expired"], "wrong passwords"),
    ],
)
def test_ata_refusals(monkeypatch, link, states, reason):
    monkeypatch.setattr(erase, "run_tool", hdparm := Hdparm(*states))
    with pytest.raises(DrivelabError, match=reason):
        erase.choose_erasure(replace(SATA, link=link), "ata-secure-erase")
    assert hdparm.actions == []


def test_ata_erase_only_by_name_and_with_its_password_stated(monkeypatch, capsys):
    monkeypatch.setattr(erase, "run_tool", hdparm := Hdparm("supported"))
    assert erase.choose_erasure(SATA, "auto") == "discard"
    assert erase.choose_erasure(SATA, "ata-secure-erase") == "ata-secure-erase"
    erase.secure_erase(SATA)
    assert hdparm.actions == ["set-pass", "erase"]
    assert "password is 'drivelab'" in capsys.readouterr().err


@pytest.mark.parametrize("failing", ["erase", "silently"])
def test_a_failed_ata_erase_tries_to_remove_its_password(monkeypatch, failing):
    monkeypatch.setattr(erase, "run_tool", hdparm := Hdparm("supported", failing=failing))
    with pytest.raises(DrivelabError, match="--security-disable drivelab"):
        erase.secure_erase(SATA)
    assert hdparm.actions[-1] == "disable"


def answer_nvme(monkeypatch, *, oacs, fna, attached, detached=()):
    def answer(_, command, *options):
        if command == "id-ctrl":
            return json.dumps({"oacs": oacs, "fna": fna, "nn": 32})
        listed = [*attached, *(detached if "--all" in options else ())]
        assert "--output-format=json" not in options, "list-ns has no JSON up to nvme-cli 1.14"
        return "".join(f"[{place:4}]:{number:#x}\n" for place, number in enumerate(listed))

    monkeypatch.setattr(erase, "run_tool", answer)


@pytest.mark.parametrize(
    ("oacs", "fna", "attached", "method"),
    [(2, 0, [1, 2], "nvme-format"), (2, 3, [1], "nvme-format"), (0, 3, [1, 2], "discard")],
)
def test_nvme_choice(monkeypatch, oacs, fna, attached, method):
    answer_nvme(monkeypatch, oacs=oacs, fna=fna, attached=attached)
    assert erase.choose_erasure(NVME, "auto") == method


@pytest.mark.parametrize("fna", [1, 2])
@pytest.mark.parametrize(("attached", "detached"), [([1, 2], []), ([1], [2]), ([], [])])
def test_nvme_format_never_reaches_other_namespaces(monkeypatch, fna, attached, detached):
    answer_nvme(monkeypatch, oacs=10, fna=fna, attached=attached, detached=detached)
    with pytest.raises(DrivelabError, match="other namespaces"):
        erase.choose_erasure(NVME, "auto")
    assert erase.choose_erasure(NVME, "discard") == "discard"


@pytest.mark.parametrize("formatted", [True, False])
def test_old_nvme_cli_fails_after_a_format_that_worked(tmp_path, monkeypatch, formatted):
    said = "Success formatting namespace:ffffffff" if formatted else ""
    script = f"""[ $1 = id-ns ] && echo '{{"flbas": 1, "dps": 0}}' && exit; echo {said}"""
    script += "; [ $1 = version ]"
    install(tmp_path, "nvme", script)
    monkeypatch.setenv("PATH", str(tmp_path))
    with nullcontext() if formatted else pytest.raises(DrivelabError, match="did not accept"):
        erase.format_namespace(NVME)


@pytest.mark.parametrize(("version", "forced"), [("1.9", False), ("1.12", True), ("2.3", True)])
def test_force_is_given_to_the_versions_that_know_it(monkeypatch, version, forced):
    answers = {"version": f"nvme version {version}", "id-ns": '{"flbas": 0, "dps": 0}'}
    commands = []
    monkeypatch.setattr(erase, "run_tool", lambda *c, **_: commands.append(c) or answers.get(c[1]))
    erase.format_namespace(NVME)
    assert (commands[-1][1], "--force" in commands[-1]) == ("format", forced)


def test_macos_is_pointed_to_folder_drives(monkeypatch):
    drive = device_drive(Path("/dev/absent"), destroy="x")
    monkeypatch.setattr(sys, "platform", "darwin")
    for step in (drive.facts, lambda: drive.check(1), drive.attach):
        with pytest.raises(DrivelabError, match=r"only on Linux.*`folder:`"):
            step()
