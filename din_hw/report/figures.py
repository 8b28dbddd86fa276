"""The house style of every plot, and a plot as PNG or as SVG for a page."""

import io
import re
from collections.abc import Callable
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

INK, GREY, ACCENT, WRONG = "#1c2530", "#9aa5b1", "#1f6fb2", "#d55e00"
PALETTE = (
    *(ACCENT, "#e69f00", "#009e73", WRONG, "#cc79a7"),
    *("#56b4e9", "#7a5195", "#8c6d31", "#bcbd22", "#444444"),
)

Draw = Callable[..., None]
"""Fills the `Figure` that is its first argument. Users' text belongs in the page, not in here."""

_STYLE = {
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.prop_cycle": cycler(color=PALETTE),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "font.size": 9.5,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "text.color": INK,
}


def png(draw: Draw, *data: Any) -> bytes:
    return _render(draw, data, format="png", dpi=110, metadata={"Software": None})


def svg(draw: Draw, *data: Any) -> str:
    """An element to put in a page; the same bytes for the same data."""
    no_metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    text = _render(draw, data, format="svg", metadata=no_metadata).decode()
    # Every figure numbers its groups from 1, and a page's ids must differ.
    return re.sub(r'<g id="[^"]*"', "<g", text[text.index("<svg") :])


def _render(draw: Draw, data: tuple[Any, ...], **options: Any) -> bytes:
    # "default" first, so that a user's matplotlibrc changes nothing.
    with matplotlib.style.context(["default", _STYLE, {"svg.hashsalt": draw.__name__}]):
        figure = Figure(layout="constrained")
        draw(figure, *data)
        buffer = io.BytesIO()
        figure.savefig(buffer, **options)
    return buffer.getvalue()
