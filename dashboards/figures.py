"""Figures for print, from Vega-Lite specifications. This needs no browser, nor Altair."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import vl_convert

# A chart is laid out once, as SVG, and the other formats are made from that.
FORMATS: dict[str, Callable[[str], bytes]] = {
    ".svg": str.encode,
    ".pdf": vl_convert.svg_to_pdf,
    ".png": partial(vl_convert.svg_to_png, scale=2),
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def to_svg(spec: dict[str, Any]) -> str:
    """Lay a chart out. It may fetch nothing."""
    return _NOT_XML.sub("\ufffd", vl_convert.vegalite_to_svg(spec, allowed_base_urls=[]))
