"""The gate's verdicts as JUnit XML, which CI services display."""

import re
from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from raterlab.harness.atomic import write_atomically
from raterlab.harness.gate.comparison import ALL_CELLS, Comparison


def write_junit(path: Path, comparisons: Iterable[Comparison]) -> None:
    """A suite per study, and a test case per method and metric."""
    root = Element("testsuites")
    for comparison in comparisons:
        suite = SubElement(root, "testsuite", name=_legal(comparison.study))
        checks, failures = comparison.checks, comparison.failures
        for row in checks[checks["cell"] == ALL_CELLS].itertuples():
            owner = _legal(f"{comparison.study}.{row.method}")
            case = SubElement(suite, "testcase", classname=owner, name=_legal(row.metric or "runs"))
            failed = failures[
                (failures["method"] == row.method) & (failures["metric"] == row.metric)
            ]
            if len(failed):
                details = (
                    f"{failed.to_string(index=False)}\n{comparison.errors.get(row.method, '')}"
                )
                SubElement(case, "failure", message=row.verdict).text = _legal(details)
        suite.set("tests", str(len(suite)))
        suite.set("failures", str(len(suite.findall("*/failure"))))
    indent(root)
    write_atomically(path, lambda draft: ElementTree(root).write(draft, "utf-8", True))


def _legal(text: str) -> str:
    """XML has no way to write most control characters."""
    return re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", "?", text)
