"""HTML pages that hold everything they need. All text in them is escaped."""

from functools import cache
from html import escape
from typing import Any

import vl_convert
from jinja2 import Environment, PackageLoader, StrictUndefined

_TEMPLATES = Environment(
    loader=PackageLoader("raterlab.dashboards"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
_vega = cache(vl_convert.javascript_bundle)


def render(template: str, **content: Any) -> str:
    """Fill a template. It draws `specs`, in order, in its elements of class "chart"."""
    return _TEMPLATES.get_template(template).render(vega=_vega(), **content)


def framed(page: str, *, height: int) -> str:
    """A page for a notebook's output, kept apart from the notebook's own styles and scripts."""
    style = f"width:100%;height:{height}px;border:0;background:white"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'
