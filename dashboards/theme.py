"""The look of every chart: legible in print, and to colour-blind readers."""

from typing import Any

# Okabe and Ito's palette, with black in place of its yellow, which is faint on white.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PINK, SKY, BLACK, GREY = "#CC79A7", "#56B4E9", "#000000", "#555555"
COLOURS = [BLUE, ORANGE, GREEN, PINK, RED, SKY, BLACK, "#999999"]
# There is one shape fewer than colours, so that no two of 56 series look alike.
SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-left"]

# vl-convert carries Liberation Sans, and the other two have the same widths.
FONT = "Liberation Sans, Arial, Helvetica, sans-serif"
PANEL: dict[str, Any] = {"width": 250, "height": 190}

_TEXT = {"labelFontSize": 11, "titleFontSize": 12, "titleFontWeight": "normal"}
CONFIG: dict[str, Any] = {
    "font": FONT,
    "background": "white",
    "view": {"stroke": None, "continuousWidth": 340, "continuousHeight": 240},
    "mark": {"color": BLUE, "aria": False},
    "range": {"category": COLOURS, "symbol": SHAPES, "ramp": {"scheme": "viridis"}},
    "axis": _TEXT | {"gridColor": "#ececec", "domainColor": GREY, "tickColor": GREY},
    "axisY": {"titlePadding": 8},
    "legend": _TEXT | {"labelFontSize": 12, "labelLimit": 320, "titleLimit": 320},
    "header": _TEXT | {"labelFontSize": 12, "labelFontWeight": "bold"},
    "title": {"fontSize": 13, "anchor": "start"},
}
