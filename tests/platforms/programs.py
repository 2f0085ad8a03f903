"""Stand-ins for the programs of other systems, in a folder for the front of PATH."""

import os
import plistlib
import shutil
from pathlib import Path

# What fio's options.c and engines/ leave out unless it is built for Linux.
_LINUX_OPTIONS = (
    "disk_util|cpus_allowed.*|cpumask|gtod_cpu|numa_.*|cgroup.*|prio.*|ioscheduler|write_hint"
    "|sync_file_range|end_syncfs|trim_.*|hipri|fixedbufs|registerfiles|sqthread_poll.*|nowait"
    "|cmdprio.*|userspace_reap|atomic"
)
_LINUX_ENGINES = "libaio|io_uring.*|pvsync2|splice|sg|falloc|e4defrag"
_PORTABLE_FIO = """
given=$(
    for each; do
        echo "${{each#--}}"
        case $each in *.fio) sed "s/\\${{ENGINE}}/$ENGINE/" "$each" ;; esac
    done
)
if bad=$(echo "$given" | grep -Em1 '^({options})(=|$)'); then
    reason="Bad option <$bad>"
elif bad=$(echo "$given" | grep -Em1 '^ioengine=({engines})$'); then
    reason="fio: engine ${{bad#*=}} not loadable"
else
    exec "{fio}" "$@"
fi
echo "$reason" | tee -a "{refusals}" >&2
exit 1
"""
_RECORDED_DISK = "device/diskutil_info_apple_silicon_ap0512z.plist"


def install(folder, name, script):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def install_portable_fio(folder):
    """The real fio, refusing all that is Linux's alone. Returns the file that lists refusals."""
    refusals = folder / "refusals"
    script = _PORTABLE_FIO.format(
        options=_LINUX_OPTIONS, engines=_LINUX_ENGINES, fio=shutil.which("fio"), refusals=refusals
    )
    install(folder, "fio", script)
    return refusals


def _internal_disk():
    """A real Mac's where the samples are at hand, which are not ours to ship."""
    if samples := os.environ.get("DRIVELAB_SAMPLES"):
        return Path(samples, _RECORDED_DISK).read_bytes()
    disk = {"DeviceIdentifier": "disk0", "MediaName": "APPLE SSD AP0512Z", "Internal": True}
    disk |= {"BusProtocol": "Apple Fabric", "AESHardware": True, "SMARTStatus": "Verified"}
    return plistlib.dumps(disk)


def install_macos_tools(folder):
    """Those of a Mac with Apple silicon, where every folder is on the start-up disk."""
    volume = {"APFSPhysicalStores": [{"APFSPhysicalStore": "disk0s2"}], "FileVault": False}
    volume |= {"DeviceBlockSize": 4096, "VolumeUUID": "0C1D"}
    drive = {"bsd_name": "disk0", "device_serial": "0ba0", "spnvme_trim_support": "Yes"}
    data = "/System/Volumes/Data"
    scripts = {
        "diskutil": f'cat "{folder}/${{3#/dev/}}.plist"',
        "system_profiler": f'cat "{folder}/profile.plist"',
        "mount": f"echo '/dev/disk3s5 on {data} (apfs, local, journaled, nobrowse, protect)'",
        "df": f"echo '/dev/disk3s5 965595304 403176392 531004160 44% {data}'",
        "sysctl": 'case $2 in hw.model) echo Mac14,2 ;; machdep*) echo "Apple M2" ;; esac',
        "caffeinate": 'shift 2; exec "$@"',
        "smartctl": "exit 127",
    }
    for name, script in scripts.items():
        install(folder, name, script)
    (folder / "disk0.plist").write_bytes(_internal_disk())
    (folder / "disk3s5.plist").write_bytes(plistlib.dumps(volume))
    (folder / "profile.plist").write_bytes(plistlib.dumps([{"_items": [{"_items": [drive]}]}]))
    return set(scripts)
