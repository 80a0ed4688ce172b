"""The workbook's colours and number formats."""

from enum import Enum
from typing import Any

import numpy as np

from oddsmith.engines.arrays import Floats

TEXT, SHARE = "@", "0.000"


class Role(Enum):
    """What a header's colour says of its cells."""

    TYPED = ("#C6E0B4", "Green: typed values")
    CURVE = ("#FFE699", "Yellow: curves, adjusted now and then")
    RESULT = ("#FFFFFF", "White: results, not to be typed over")

    def __init__(self, colour: str, legend: str) -> None:
        self.colour, self.legend = colour, legend


class Styles:
    """XlsxWriter's formats. It merges equal ones when it saves."""

    def __init__(self, book: Any) -> None:
        self._add = book.add_format
        self.heading = self._add({"bold": True, "font_size": 12, "bottom": 1})
        self.faint = self._add({"font_color": "#616E7C", "indent": 1})
        self.paragraph = self._add({"text_wrap": True, "valign": "top"})

    def label(self, role: Role, **more: object) -> Any:
        return self._add({"bg_color": role.colour, "border": 1, "border_color": "#BFBFBF", **more})

    def header(self, role: Role, align: str = "left") -> Any:
        return self.label(role, bold=True, text_wrap=True, valign="vcenter", align=align)

    def cell(self, number_format: str = "General", **more: object) -> Any:
        return self._add({"num_format": number_format, **more})


def typed_format(values: Floats) -> str:
    """A typed number is never shown rounded, so only large whole ones get separators."""
    known = values[np.isfinite(values)]
    return "#,##0" if (known % 1 == 0).all() and (np.abs(known) >= 10_000).any() else "General"


def result_format(values: Floats, multiple: float | None = None) -> str:
    """As many decimals as the rounding leaves, or enough to tell the smaller values apart."""
    sizes = np.abs(values[values != 0])
    if len(sizes) and sizes.max() >= 1e15:
        return "0.000E+00"
    if multiple:
        decimals = len(np.format_float_positional(multiple, 9, trim="-").partition(".")[2])
    else:
        decimals = max(2, 2 - int(np.floor(np.log10(np.median(sizes))))) if len(sizes) else 2
    return f"#,##0.{'0' * min(decimals, 12)}".removesuffix(".")
