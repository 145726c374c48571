"""A job on its way to other processes, and what they must have in common with the driver."""

import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from types import ModuleType

from raterlab.algorithms.sources import imported_by, source_digest
from raterlab.harness.compute.messages import Parcel
from raterlab.harness.fingerprint import environment
from raterlab.harness.own_code import pack
from raterlab.harness.replicates import Job


@dataclass(frozen=True)
class Shipment:
    """A job, with the user's modules that must travel with it and the libraries that they use."""

    job: Job
    modules: set[str]
    late_imports: dict[str, ModuleType]
    libraries: set[str]

    def parcel(self) -> Parcel:
        packed = pack(self.job, self.modules, self.late_imports)
        libraries = frozenset(self.libraries)
        return Parcel(uuid.uuid4().hex, packed, libraries, requirements(libraries))


def requirements(libraries: Iterable[str]) -> dict[str, str]:
    """All that has a hand in the numbers, and the code that carries them to the driver."""
    carrier = source_digest(imported_by(["raterlab.harness.compute.worker"]))
    return environment(libraries) | {"raterlab's harness": carrier}
