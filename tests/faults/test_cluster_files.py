"""Clusters from --cluster files, and mistakes in those files and in --scheduler."""

import math
import tomllib
from pathlib import Path

import pytest

from raterlab.algorithms.errors import InputError
from raterlab.harness.compute.cluster_file import KEYS, Size, read_cluster_file
from tests.faults.rig import STUDY, is_alive, until

EXAMPLES = Path(__file__).parents[2] / "examples"
LOCAL = 'class = "distributed.LocalCluster"\n'
SLURM = 'class = "dask_jobqueue.SLURMCluster"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("class = ", "Invalid value"),
        ("workers = 2", "Name the cluster's class"),
        ('class = "dask_nowhere.Cluster"', "Is dask-nowhere installed"),
        ('class = "dask_jobqueue.SlurmCluster"', "SLURMCluster"),
        ('class = "os.getcwd"', "not a Dask cluster class"),
        (LOCAL + "worker = 2", "Did you mean 'workers'"),
        (LOCAL + "workers = 0", "whole number from 1"),
        (LOCAL + "workers = 2.5", "whole number from 1"),
        (LOCAL + "workers = 2\n[adapt]\nmaximum = 3", "not both"),
        (LOCAL + "[adapt]\nminimum = 4\nmaximum = 3", "maximum must be a whole number from 4"),
        (LOCAL + "adapt = true", "Expected a table"),
        (LOCAL + "settings = 3", "Expected a table"),
        (SLURM + "[settings]\nwall_time = '1:00:00'", "Did you mean 'walltime'"),
    ],
)
def test_a_mistake_is_named(tmp_path, text, message):
    path = tmp_path / "cluster.toml"
    path.write_text(text)
    with pytest.raises(InputError, match=message):
        read_cluster_file(path)


def test_the_examples_are_well_formed():
    assert read_cluster_file(EXAMPLES / "slurm.toml").size == Size(8, 256, 1200)
    assert tomllib.loads((EXAMPLES / "kubernetes.toml").read_text()).keys() <= set(KEYS)


def test_an_adaptive_size_follows_the_work_left_within_its_bounds():
    size = Size(0, 10, target_seconds=60)
    assert [size.workers_for(left) for left in (math.nan, 0, 61, 1e6)] == [1, 0, 2, 10]


def test_a_bad_file_is_refused_before_anything_is_stored(command, tmp_path):
    assert "Cannot read no.toml" in command("run", STUDY, "--cluster", "no.toml", status=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(
    ("option", "text", "message"),
    [
        ("--scheduler", None, "Cannot read"),
        ("--scheduler", "{}", "it has no address"),
        ("--cluster", SLURM + "workers = 1\n[settings]\nmemory = '1GB'", "cores and memory"),
        ("--cluster", SLURM + "[settings]\ncores = 1\nmemory = '1GB'", "asks for no workers"),
    ],
)
def test_a_cluster_that_cannot_be_had_is_bad_input(rig, option, text, message):
    path = rig.folder / "given"
    if text:
        path.write_text(text)
    rig.driver(option, path).ends_cleanly(2, message)


@pytest.mark.slow
def test_an_adaptive_cluster_grows_and_is_closed_on_sigterm(rig):
    path = rig.folder / "cluster.toml"
    path.write_text(LOCAL + "[adapt]\nmaximum = 2\ntarget_seconds = 5\n[settings]\nsecurity = true")
    driver = rig.slow_driver("--cluster", path)
    until(lambda: sum(bool(child.children()) for child in driver.children()) == 2, "two workers")
    family = driver.family()
    sockets = [socket for process in family for socket in process.net_connections()]
    assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}
    driver.terminate()
    driver.ends_cleanly(143)
    until(lambda: not any(map(is_alive, family)), "the end of every process")
    rig.finish(rig.driver("--cluster", path))
