"""HTML pages that hold everything they need. All text in them is escaped."""

from html import escape
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from raterlab.dashboards.figures import vega_script

_TEMPLATES = Environment(
    loader=PackageLoader("raterlab.dashboards"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.policies["json.dumps_kwargs"] = {"separators": (",", ":")}


def render(template: str, **content: Any) -> str:
    """Fill a template. It draws `specs`, in order, in its elements of class "chart"."""
    return _TEMPLATES.get_template(template).render(vega=vega_script(), **content)


def framed(page: str, *, height: int) -> str:
    """A page for a notebook's output, kept apart from the notebook's own styles and scripts."""
    style = f"width:100%;height:{height}px;border:0;background:white"
    return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{escape(page)}"></iframe>'
