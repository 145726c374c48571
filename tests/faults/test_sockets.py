"""With default settings, every socket that any command opens is on loopback.

strace sees the calls of child processes and of compiled libraries too.
"""

import re
import shlex
import shutil
import sys
from ipaddress import ip_address
from pathlib import Path

import pytest
from typer.main import get_command

from raterlab.cli import app
from tests.faults.hosts import Host
from tests.faults.rig import RATERLAB, needs, needs_namespaces

COMMANDS = [
    "run examples/rating_study.py",
    "list",
    "status",
    "replay",
    "report",
    "publish",
    "compare ratings ratings",
    "check examples/rating_study.py --update",
    "plan pairwise --items 30 --target r2=0.5",
    "rank examples/data/votes.csv --plot ranking.svg",
    "pairs --items examples/data/items.csv --count 5",
    "agree examples/data/presses.csv",
    "fuse examples/data/traces.csv",
    "ui",
]


def test_every_command_is_traced():
    assert {line.split()[0] for line in COMMANDS} == set(get_command(app).commands)


class Tracer:
    """Runs commands on a host with no way out, and lists the addresses that they use."""

    def __init__(self, rig):
        needs("strace")
        needs_namespaces()
        self.rig, self.host, self.file = rig, Host(rig), rig.folder / "trace"
        # The product must turn telemetry off by itself. MLflow does so under CI and pytest.
        hints = ("MLFLOW", "PYTEST", "CI", "GITHUB_ACTIONS", "DO_NOT_TRACK")
        rig.env = {name: value for name, value in rig.env.items() if not name.startswith(hints)}

    def start(self, *command):
        calls = "trace=bind,connect,sendto,sendmsg,sendmmsg"
        trace = "strace", "-f", "--seccomp-bpf", "-s0", "-e", calls, "-o", self.file
        return self.rig.start(*self.host.prefix, *trace, *command)

    def addresses(self):
        pattern = r'port=htons\((\d+)\).*?(?:inet_addr\(|AF_INET6, )"([^"]+)"'
        return {(host, int(port)) for port, host in re.findall(pattern, self.file.read_text())}

    def strays(self):
        """A look-up by name is a stray too, though the resolver may be on loopback."""
        found = self.addresses()
        return {
            (host, port) for host, port in found if port == 53 or not ip_address(host).is_loopback
        }


@pytest.mark.slow
def test_every_socket_of_every_command_is_on_loopback(rig):
    shutil.copytree(Path(__file__).parents[2] / "examples", rig.folder / "examples")
    tracer = Tracer(rig)
    tracer.start(sys.executable, "-c", "import socket; socket.socket().bind(('', 0))").ends(0)
    assert tracer.strays() == {("0.0.0.0", 0)}

    for line in COMMANDS:
        traced = tracer.start(*RATERLAB, *shlex.split(line))
        if line == "ui":
            traced.says("Ctrl-C")
            traced.children()[0].terminate()
        traced.ends(0)
        assert not tracer.strays(), line
        if line.startswith(("run", "ui")):
            assert tracer.addresses(), line
