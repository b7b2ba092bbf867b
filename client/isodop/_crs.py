"""Coordinate systems from text and back. PROJ loads only when one is needed."""

import re
from typing import TYPE_CHECKING

from isodop._errors import BadInput

if TYPE_CHECKING:
    from pyproj import CRS


def parse_crs(text: str) -> "CRS":
    from pyproj import CRS
    from pyproj.exceptions import CRSError

    try:
        # PROJ would match a bare word loosely: "foo" is Amersfoort.
        crs = CRS(f"EPSG:{text}" if text.isdecimal() else text) if re.search(r"^\d+$|[:=\[]", text) else None
    except CRSError:
        crs = None
    if crs is None or not (crs.is_geographic or crs.is_projected):
        raise BadInput(f"crs: {text[:64]!r} is no known geographic or projected CRS; give a code such as EPSG:32633")
    return crs


def horizontal_crs(text: str) -> "CRS":
    return parse_crs(text).to_2d()


def crs_text(crs: "CRS") -> str:
    """Its code where it has one, which any reader knows; else WKT."""
    authority = crs.to_authority(min_confidence=100)
    return ":".join(authority) if authority else crs.to_wkt()
