"""The disk fills up, a file is cut short, or the folder is from a later release."""

import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from tests.faults.rig import RATERLAB, needs_namespaces
from tests.faults.test_driver import EAGER


def test_a_truncated_part_is_recomputed(rig):
    options = "--workers", 0, "--task-seconds", 0.001
    rig.driver(*options, program=EAGER, env={"FATAL_WRITE": "6"}).ends(-signal.SIGKILL)
    part = rig.parts()[2]
    os.truncate(part, part.stat().st_size // 2)
    assert f"{part.name} is damaged. Its rows will be recomputed." in rig.resume()


def test_a_folder_from_a_newer_format_is_refused_untouched(rig):
    def contents():
        return {path: path.read_bytes() for path in rig.sweep.rglob("*") if path.is_file()}

    rig.resume()
    manifest = rig.sweep / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format": 99}))
    before = contents()
    rig.driver().ends_cleanly(2, "has format 99")
    assert contents() == before


class SmallDisk:
    """A real file system over the results folder, seen only by commands given `prefix`."""

    def __init__(self, rig):
        needs_namespaces()
        rig.out.mkdir()
        script = 'mount -t tmpfs tmpfs "$0" && echo mounted && exec sleep 600'
        holder = rig.start("unshare", "--mount", "sh", "-c", script, rig.out)
        holder.says("mounted")
        self.prefix = ["nsenter", f"--target={holder.pid}", "--mount", f"--wdns={rig.home}"]
        self.mount = rig.out
        rig.sweep = Path(f"/proc/{holder.pid}/root") / rig.sweep.relative_to("/")

    def resize(self, option):
        subprocess.run([*self.prefix, "mount", "-o", f"remount,{option}", self.mount], check=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    "limits",
    [
        # No room for: the lock, the folder, its lock, the manifest, a part, the tables.
        [f"nr_inodes={count}" for count in (1, 2, 3, 4, 6, 12)] + ["nr_inodes=1000"],
        [f"size={size}k" for size in (4, 40, 140)] + ["size=10m"],
    ],
)
def test_a_full_disk_stops_the_sweep_and_space_lets_it_resume(rig, limits):
    disk = SmallDisk(rig)
    program = [*disk.prefix, *RATERLAB]
    for limit in limits[:-1]:
        disk.resize(limit)
        rig.driver("--workers", 1, program=program).ends_cleanly(1, "No space left on device")
    disk.resize(limits[-1])
    rig.finish(rig.driver("--workers", 0, program=program))


@pytest.mark.slow
def test_kernels_run_though_their_cache_is_on_a_full_disk(rig):
    disk = SmallDisk(rig)
    disk.resize("size=4k")
    (rig.folder / "votes.csv").write_text("winner,loser\na,b\nb,c\nc,a\na,c\n")
    command = *disk.prefix, *RATERLAB, "rank", rig.folder / "votes.csv"
    rig.start(*command, env={"RATERLAB_CACHE": str(rig.out)}).ends_cleanly(0, "item,score")
