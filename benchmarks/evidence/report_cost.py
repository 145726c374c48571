"""What the summary, report, figures and publishing add to a sweep of two million values.

python -m benchmarks.evidence.report_cost PRESSES [REPLICATES]

The default number of replicates gives two million values on the public commercial.txt.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

from benchmarks.timing import command


def main(presses: str, replicates: str = "1850") -> None:
    with TemporaryDirectory() as out:
        options = ["--preset=paper", f"--data={presses}", f"--replicates={replicates}"]
        started = time.time()
        usage = command("run", "segmentation", *options, f"--out={out}", "--tracking-uri=")
        ended = time.time()
        results = next(Path(out).glob("*/results.parquet"))
        # Everything after the results are stored is summary, report, figures or publishing.
        stored = results.stat().st_mtime
        summarised = (results.parent / "findings.csv").stat().st_mtime
        report = results.parent / "report.html"
        print(f"values: {pq.read_metadata(results).num_rows:,}")
        print(f"report: {report.stat().st_size / 1e6:.2f} MB")
        print(f"sweep: {stored - started:.1f} s ({usage.cpu_seconds:.0f} CPU-seconds in all)")
        print(f"then: {ended - stored:.1f} s, of which the summary {summarised - stored:.1f} s")
        print(f"share: {(ended - stored) / (stored - started):.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
