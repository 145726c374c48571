"""MLflow's own server over a results folder, on loopback only."""

import os
import socket
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from raterlab.algorithms.errors import InputError
from raterlab.harness.side_process import SideProcess
from raterlab.harness.tracking import local

HOST = "127.0.0.1"
USUAL_PORT = 5000
LOG = ".mlflow.log"
QUIET = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_MODEL_CATALOG_URI": "",
}


@dataclass(frozen=True)
class Server:
    """`links` open each experiment's runs and charts. `ended` is done if the server stops."""

    address: str
    links: dict[str, str]
    ended: Future


@contextmanager
def serving(out: Path, port: int | None = None) -> Iterator[Server]:
    """A running server. It ends with this block, or with this process however that ends."""
    try:
        local.follow_move(out)
        experiments = local.experiments(out)
    except sqlite3.Error as error:
        remedy = "Delete it, and `raterlab publish` rebuilds it."
        raise InputError(f"Cannot read {out / local.DATABASE}: {error}. {remedy}") from None
    port = _free_port(port)
    with closing(SideProcess(__name__)) as process:
        ended = process.call("run_server", out.resolve(), port)
        while not _listening(port):
            if ended.done():
                raise InputError(f"MLflow's server did not start. See {out / LOG}.")
            time.sleep(0.2)
        address = f"http://{HOST}:{port}"
        links = {name: local.runs_link(address, number) for name, number in experiments.items()}
        yield Server(address, links, ended)


def run_server(out: Path, port: int) -> None:
    command = [sys.executable, "-P", "-m", "mlflow", "server", "--workers=1"]
    command += [f"--host={HOST}", f"--port={port}", f"--artifacts-destination={local.ARTIFACTS}"]
    command += [f"--backend-store-uri=sqlite:///{local.DATABASE}"]
    # Settings meant for a team's server must not redirect this one or open it up.
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("MLFLOW_", "UVICORN_"))}
    with (out / LOG).open("wb") as log:
        subprocess.run(
            command,
            cwd=out,
            env=inherited | QUIET,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )


def _free_port(wanted: int | None) -> int:
    for port in [USUAL_PORT, 0] if wanted is None else [wanted]:
        with suppress(OSError), socket.create_server((HOST, port)) as probe:
            return probe.getsockname()[1]
    raise InputError(f"Port {wanted} is in use or not allowed. Choose another --port.")


def _listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0
