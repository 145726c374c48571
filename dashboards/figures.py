"""Figures for print, from Vega-Lite specifications. This needs no browser, nor Altair."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import vl_convert
from filelock import FileLock

from raterlab.algorithms.sources import cache_folder
from raterlab.harness.atomic import write_atomically
from raterlab.harness.errors import SweepStoppedError

Spec = dict[str, Any]

# A chart is laid out once, as SVG, and the other formats are made from that.
FORMATS: dict[str, Callable[[str], bytes]] = {
    ".svg": str.encode,
    ".pdf": vl_convert.svg_to_pdf,
    ".png": partial(vl_convert.svg_to_png, scale=2),
}
# In JSON: an escaped backslash, which is kept, or a character that XML cannot hold.
_NOT_XML = re.compile(r"(\\\\)|\\u00[01].|\\[bf]|[\ud800-\udfff\ufffe\uffff]")


def to_svg(spec: Spec) -> str:
    """Lay a chart out. It may fetch nothing."""
    # One such character in a label makes vl-convert abort the whole process.
    text = _NOT_XML.sub(lambda found: found[1] or "\ufffd", json.dumps(spec, ensure_ascii=False))
    return vl_convert.vegalite_to_svg(text, allowed_base_urls=[])


def write_bytes(path: Path, content: bytes) -> None:
    write_atomically(path, lambda draft: draft.write_bytes(content))


def save_figure(spec: Spec, paths: list[Path]) -> None:
    """Write one chart in the format that each path's ending names."""
    svg = to_svg(spec)
    for path in paths:
        write_bytes(path, FORMATS[path.suffix.lower()](svg))


@cache
def vega_script() -> str:
    """The script that draws charts in a page. Bundling it takes a second, so it is kept."""
    bundle: Callable[..., str] = vl_convert.javascript_bundle
    path = cache_folder() / f"vega-{vl_convert.__version__}.js"  # type: ignore[attr-defined]
    with suppress(OSError, SweepStoppedError), FileLock(path.with_suffix(".lock")):
        if not path.exists():
            write_bytes(path, bundle().encode())
        return path.read_text(encoding="utf-8")
    return bundle()


def warm_up() -> None:
    """Pay now for what the first page and the first figure would wait for."""
    vega_script()
    FORMATS[".pdf"](to_svg({"data": {"values": [{}]}, "mark": "point", "title": "warm"}))
