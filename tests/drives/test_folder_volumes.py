"""Folder drives on real filesystems of our own."""

import os
import shutil

import pytest

from drivelab.drives.folder.drive import reserve_bytes
from drivelab.system.errors import DrivelabError
from drivelab.values.flags import Flag
from drivelab.values.units import KIB, MIB
from drives.folder_rigs import encrypt, folder_drive, mounted, volume, write

pytestmark = pytest.mark.root


@pytest.fixture
def ext4(tmp_path):
    with volume(tmp_path / "ext4") as point:
        yield point


@pytest.fixture
def drive_on(ext4):
    drives = []

    def make(*arguments, **more):
        drives.append(folder_drive(*arguments, **more))
        return drives[-1]

    yield make
    for drive in drives:
        drive.detach()


def fill(path):
    with path.open("ab", buffering=0) as file:
        for size_bytes in (MIB, 4 * KIB):
            with pytest.raises(OSError, match="No space"):  # noqa: PT012
                while True:
                    file.write(bytes(size_bytes))
                    os.fsync(file.fileno())


def test_all_the_offered_space_can_be_used_and_the_reserve_stays(ext4, drive_on):
    drive = drive_on(ext4)
    drive.attach()
    offered = drive.free_bytes()
    with pytest.raises(DrivelabError, match="reserve"), drive.span(offered + 4 * KIB):
        pass
    with drive.span(offered) as span:
        write(span, offered)
    usage = shutil.disk_usage(ext4)
    assert usage.free == pytest.approx(reserve_bytes(usage.total), abs=64 * KIB)
    with drive.span(offered):
        assert drive.free_bytes() == 0
    drive.detach(keep_files=True)
    drive.check(offered - MIB)


def test_our_files_go_from_a_full_disk(ext4, drive_on):
    drive = drive_on(ext4)
    drive.attach()
    with drive.span(MIB) as span:
        fill(span)
    drive.detach()
    assert [path.name for path in ext4.iterdir()] == ["lost+found"]


def test_attaching_to_a_full_disk_leaves_nothing(ext4, drive_on):
    write(ext4 / "one-block", 4 * KIB)
    fill(ext4 / "theirs")
    for _ in range(2):
        before = sorted(ext4.iterdir())
        with pytest.raises(DrivelabError, match=r"`folder` .* No space left"):
            drive_on(ext4).attach()
        assert sorted(ext4.iterdir()) == before
        # Next there is room for the subfolder, but none for its marker.
        (ext4 / "one-block").unlink(missing_ok=True)


def test_a_read_only_folder_names_the_key(tmp_path):
    with (
        mounted(tmp_path / "ro", "-t", "tmpfs", "-o", "ro", "tmpfs") as point,
        pytest.raises(DrivelabError, match=r"`folder` .* is not writable"),
    ):
        folder_drive(point).check(KIB)


@pytest.mark.parametrize("kind", ["ext4", "xfs", "btrfs"])
def test_counters_see_the_write_and_delete_waits_for_trim(tmp_path, kind):
    with volume(tmp_path / kind, kind, "discard") as point:
        drive = folder_drive(point)
        try:
            drive.attach()
            start = drive.sample()
            with drive.span(16 * MIB) as span:
                write(span, 16 * MIB)
            drive.delete(["span"])
            end = drive.sample()
        finally:
            drive.detach()
    assert 16 * MIB <= end["written_bytes"] - start["written_bytes"] < 24 * MIB
    assert end["discarded_bytes"] - start["discarded_bytes"] >= 14 * MIB


def test_encrypted_files_go_to_the_encrypted_folder_also_after_a_restart(ext4, drive_on):
    vault = ext4 / "vault"
    encrypt(vault)
    drive = drive_on(ext4, encrypted_folder=vault)
    facts = drive.facts()
    assert (facts.encryption, "encrypt" in facts.cannot) == ("fscrypt", False)
    drive.attach()
    drive.make_filesystem(discard=False, encrypted=True)
    with drive.files(["a"], MIB) as place:
        (place / "a").write_text("secret")
    assert place.parent == vault
    drive.detach(keep_files=True)
    drive = drive_on(ext4, encrypted_folder=vault)
    drive.attach(keep_files=True)
    with drive.files(["a"], MIB) as place:
        assert (place / "a").read_text() == "secret"
    drive.reset()
    assert not list(vault.iterdir())
    with drive.span(MIB) as span:
        assert span.parent.parent == ext4
    assert Flag.ENCRYPTED_VOLUME in drive_on(vault).facts().flags


def test_an_unfit_encrypted_folder_is_refused(ext4, tmp_path):
    with pytest.raises(DrivelabError, match="is not encrypted"):
        folder_drive(ext4, encrypted_folder=ext4 / "lost+found").check(KIB)
    vault = ext4 / "vault"
    lock = encrypt(vault)
    with pytest.raises(DrivelabError, match="`folder` itself"):
        folder_drive(vault, encrypted_folder=vault).check(KIB)
    with volume(tmp_path / "other") as other, pytest.raises(DrivelabError, match="same drive"):
        folder_drive(other, encrypted_folder=vault).check(KIB)
    lock()
    with pytest.raises(DrivelabError, match="is locked"):
        folder_drive(ext4, encrypted_folder=vault).check(KIB)
