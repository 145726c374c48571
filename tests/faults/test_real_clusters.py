"""A one-node SLURM, and a cluster of separate hosts."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.faults.hosts import Host
from tests.faults.rig import RATERLAB, needs, needs_namespaces, until

pytestmark = pytest.mark.slow

SLURM_CONF = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket={home}/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
StateSaveLocation={home}
SlurmdSpoolDir={home}
SlurmctldPidFile={home}/slurmctld.pid
SlurmdPidFile={home}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=16000
PartitionName=normal Nodes=localhost Default=YES State=UP
"""


@pytest.fixture
def slurm(rig):
    needs("munged", "slurmctld", "slurmd", "sbatch")
    needs_namespaces()
    # Not under the test's folder: the path of a socket must be short.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        home = Path(name)
        (home / "slurm.conf").write_text(SLURM_CONF.format(home=home))
        (home / "munge.key").write_bytes(os.urandom(128))
        (home / "munge.key").chmod(0o600)
        rig.env["SLURM_CONF"] = str(home / "slurm.conf")
        host = Host(rig)
        host.ip("address add 127.0.0.2/8 dev lo")  # Without it the resolver finds no IPv4.
        files = [f"--{kind}-file={home}/munge.{kind}" for kind in ("key", "pid", "seed")]
        rig.start(*host.prefix, "munged", "-F", "-f", f"--socket={home}/munge.socket", *files)
        until((home / "munge.socket").exists, "munge")
        rig.start(*host.prefix, "slurmctld", "-D")
        rig.start(*host.prefix, "slurmd", "-D", "-N", "localhost")
        until(lambda: host.run("sinfo", "-h", "-o", "%t").strip() == "idle", "an idle node")
        yield host
        host.run("scancel", "--partition=normal")
        until(lambda: not host.run("squeue", "-h"), "an empty queue")
        rig.close()


def test_slurm_with_a_job_cancelled_midway(rig, slurm):
    def jobs(state="all"):
        states = ["-t", state] if state != "all" else []
        return set(slurm.run("squeue", "-h", "-o", "%i", *states).split())

    def cluster_file(queue):
        path = rig.folder / "slurm.toml"
        path.write_text(
            'class = "dask_jobqueue.SLURMCluster"\nworkers = 2\n[settings]\ncores = 1\n'
            f'memory = "2GB"\nqueue = "{queue}"\nlog_directory = "{rig.folder}"\n'
            f'security = true\nshared_temp_directory = "{rig.folder}"\n'
        )
        return path

    program = [*slurm.prefix, *RATERLAB]
    mistaken = rig.driver("--cluster", cluster_file("absent"), program=program)
    mistaken.ends_cleanly(2, "invalid partition")

    driver = rig.slow_driver("--cluster", cluster_file("normal"), program=program)
    driver.says("2 workers")
    listeners = [line.split()[3] for line in slurm.run("ss", "-Hltn").splitlines()]
    assert all(address.startswith("127.") for address in listeners), listeners
    first = jobs("running")
    assert len(first) == 2
    slurm.run("scancel", min(first))
    driver.says("has gone. Asking for another.")
    until(lambda: jobs("running") - first, "a new job")
    rig.finish(driver)
    assert not jobs("running,pending")


def test_a_scheduler_and_two_workers_on_hosts_that_lack_the_drivers_files(rig):
    needs_namespaces()
    hosts = desk, head, *nodes = [Host(rig) for _ in range(4)]
    head.ip("link add hub type bridge", "link set hub up")
    addresses = {host: f"10.77.0.{number}" for number, host in enumerate(hosts, 1)}
    for port, host in enumerate(hosts):
        head.ip(f"link add port{port} type veth peer name eth netns {host.pid}")
        head.ip(f"link set port{port} master hub up")
        host.ip(f"address add {addresses[host]}/24 dev eth", "link set eth up")
    for host in (head, *nodes):
        host.prefix.append("--mount")
        host.run("mount", "-t", "tmpfs", "tmpfs", rig.home)
        assert not host.run("ls", rig.home)
    rig.scheduler(host=addresses[head], prefix=head.prefix)
    workers = [
        rig.worker(f"n{node.pid}", host=addresses[node], prefix=node.prefix) for node in nodes
    ]

    # Even the file beside the study must travel.
    shutil.copy(rig.study, rig.home / "helper.py")
    rig.study.write_text("from helper import STUDY\n")
    driver = rig.slow_driver("--scheduler", rig.address, program=[*desk.prefix, *RATERLAB])
    until(lambda: all(worker.children() for worker in workers), "both workers at work")
    rig.finish(driver)
    assert not any(node.run("ls", rig.home) for node in nodes)
