"""The driver's side of publishing: where records go, and what to say when they cannot."""

import os
import re
from collections.abc import Mapping
from concurrent.futures import Future
from pathlib import Path
from urllib.parse import unquote

from raterlab.harness.errors import PublishError
from raterlab.harness.side_process import SideError, SideProcess
from raterlab.harness.tracking.local import DATABASE, runs_link
from raterlab.harness.tracking.records import Record

_URI = re.compile(
    r"(?P<scheme>[\w+]+://)?(?:(?P<user>(?!/).*)@)?(?P<place>[^?]*)\??(?P<query>.*)", re.DOTALL
)


class Tracker:
    """Publishes to `uri`, or MLFLOW_TRACKING_URI, or else the store in the results folder.

    An empty `uri` means that store whatever the variable says. MLflow takes seconds
    to load, and begins to when this is made.
    """

    def __init__(self, uri: str | None, out: Path) -> None:
        self.uri = (os.environ.get("MLFLOW_TRACKING_URI") if uri is None else uri) or None
        self._target = (self.uri, out.resolve())
        self.address = str(out / DATABASE)
        if self.uri:
            self.address = _URI.sub(r"\g<scheme>\g<place>", self.uri, count=1)
        self._process = SideProcess("raterlab.harness.tracking.client")
        self._process.call("warm_up", *self._target)

    def begin(self, record: Record) -> Future:
        """Start to log a record's runs. `finish` waits for that."""
        return self._process.call("log_runs", *self._target, record)

    def finish(self, begun: Future, files: Mapping[str, Path | bytes]) -> str:
        """Attach the files, by name. Gives a link to the runs, or else their store's address."""
        try:
            experiment, run = begun.result()
            self._process.call("log_files", *self._target, run, files).result()
        except SideError as error:
            cause = self._without_credentials(str(error))
            raise PublishError(f"Could not publish to {self.address}: {cause}.") from None
        served = self.address.startswith(("http://", "https://"))
        return runs_link(self.address, experiment) if served else self.address

    def _without_credentials(self, message: str) -> str:
        if re.search(
            r"NewConnectionError|NameResolutionError|timed out|Connection aborted", message
        ):
            return "the server does not answer"
        for _, user, _, query in _URI.findall(self.uri or ""):
            for secret in filter(None, [query, user, user.partition(":")[2]]):
                message = message.replace(secret, "***").replace(unquote(secret), "***")
        return " ".join(message.split())[:300].rstrip(".")

    def close(self) -> None:
        self._process.close()
