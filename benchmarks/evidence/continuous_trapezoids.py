"""Our trapezoids against the authors' stored fits.

``python -m benchmarks.evidence.continuous_trapezoids FOLDER``, where FOLDER holds tsr/.
"""

import sys
from pathlib import Path

import pandas as pd

from raterlab.algorithms.continuous import fit_trapezoid, search_trapezoid


def refit(folder: Path, *, chosen_only: bool) -> pd.DataFrame:
    """The authors' fits with our error beside theirs. `no_worse` allows for their rounding."""
    fits = pd.read_csv(folder / "tsr" / "golden.csv")
    fits = fits[fits["chosen"] == 1] if chosen_only else fits
    ours = [
        fit_trapezoid(trace["time_s"], trace["value"], segments=count).sse
        for trace, count in zip(_series(folder, fits), fits["T"], strict=True)
    ]
    fits = fits.assign(ours=ours)
    # Where the authors' fit is exact there is no room to do better, so those count as level.
    ratio = (fits["ours"] / fits["sse"]).where(fits["sse"] > 0.001, 1.0)
    return fits.assign(no_worse=fits["ours"] <= fits["sse"] * 1.001 + 0.001, ratio=ratio)


def _series(folder: Path, fits: pd.DataFrame) -> list[pd.DataFrame]:
    series = dict(
        list(pd.read_csv(folder / "tsr" / "series.csv.gz").groupby(["clip", "annotator"]))
    )
    return [series[key] for key in zip(fits["clip"], fits["annotator"], strict=True)]


def main(folder: Path) -> None:
    fits = refit(folder, chosen_only=False)
    chosen = fits[fits["chosen"] == 1]
    for name, part in {"chosen": chosen, "not chosen": fits[fits["chosen"] == 0]}.items():
        print(
            f"{name}: no worse on {part['no_worse'].sum()} of {len(part)}, "
            f"median error ratio {part['ratio'].median():.2f}"
        )
    found = [search_trapezoid(t["time_s"], t["value"]).segments for t in _series(folder, chosen)]
    print(
        "automatic count against the authors': rank correlation "
        f"{chosen.assign(found=found)[['T', 'found']].corr('spearman').iloc[0, 1]:.2f}, "
        f"median ratio {(found / chosen['T']).median():.2f}"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
