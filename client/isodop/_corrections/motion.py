"""Points that move by the velocities and since the survey dates of their own file, as NISAR's reflectors do."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeVar

import numpy as np

from isodop._corrections.asked import Corrections, plate_fields, refusal
from isodop._domains import Domain, Points
from isodop._point_files import cells
from isodop._point_files.sheets import heading_parts
from isodop_data.arrays import Floats
from isodop_data.crs import map_crs
from isodop_data.notes import note

_DATE = "surveydate"
_VELOCITIES = ("velocityeast", "velocitynorth", "velocityup")
_YEAR = 365.25 * 86_400
_UNIT = re.compile(r"(m|cm|mm)\s*(?:/|per)\s*(?:(s|sec|second)|a|y|yr|year)")
_METRES = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_FASTEST = 5e-4  # metres a second, or 16 km a year, which the fastest glaciers reach
_USUAL_METRES = 100  # a point that has moved farther suggests a velocity in the wrong unit
_Domain = TypeVar("_Domain", bound=Domain)
_Columns = Mapping[str, tuple[str, Any]]
"""By bare name, the heading and the cells."""


def on_scene_date(
    domain: _Domain, crs: str, scene: Mapping[str, Any], asked: Corrections | None
) -> tuple[_Domain | Points, Corrections | None]:
    """The points as they lie on the scene's date, and the corrections that are left to the service.

    The arguments win over the file: `plate` over its velocities, and `survey_epoch` over its dates.
    """
    if not (isinstance(asked, Corrections) and "motion" in asked.correct and isinstance(domain, Points)):
        return domain, asked
    columns = _columns_of(domain)
    if asked.plate and columns.keys() & _VELOCITIES:
        note(f"the points move with the plate {asked.plate}, and their file's velocities are not used")
    if not _uses(columns, asked):
        return domain, asked  # so the service can move them

    from pyproj import Transformer

    to_degrees = Transformer.from_crs(map_crs(crs), 4326, always_xy=True)
    lon, lat = to_degrees.transform(domain.x, domain.y)
    height = np.zeros_like(lon) if domain.z is None else np.nan_to_num(domain.z)
    seconds = _seconds_since(columns, asked.survey_epoch, scene)
    with np.errstate(invalid="ignore"):
        velocity = _plate_velocity(asked.plate, lon, lat, height) if asked.plate else _stated_velocity(columns)
        by = _checked(velocity * seconds, domain.z is not None or bool(asked.plate))
        # The old place is transformed back too, so that the round trip's own error drops out of the difference.
        start, end = (to_degrees.transform(*_shifted(lon, lat, at), direction="INVERSE") for at in (0 * by, by))
        east, north = np.nan_to_num(np.subtract(end, start), posinf=0, neginf=0)
    points = Points(domain.x + east, domain.y + north, None if domain.z is None else domain.z + by[2])
    points.crs, points.columns = domain.crs, domain.columns
    others = [name for name in asked.correct if name != "motion"]
    return points, replace(asked, correct=others, plate=None, survey_epoch=None)


def check_motion(domain: Domain | None, asked: Corrections | None) -> None:
    """That the arguments say how the ground moves, where no file of points does."""
    if asked and "motion" in asked.correct and not (isinstance(domain, Points) and _uses(_columns_of(domain), asked)):
        plate_fields(asked)


def _columns_of(points: Points) -> _Columns:
    return {heading_parts(heading)[0]: (heading, values) for heading, values in points.columns}


def _uses(columns: _Columns, asked: Corrections) -> bool:
    return (asked.survey_epoch is None and _DATE in columns) if asked.plate else bool(columns.keys() & _VELOCITIES)


def _parsed(column: tuple[str, Any], parse: Callable[[str], float]) -> Floats:
    heading, texts = column
    values = np.empty(len(texts))
    for row, text in enumerate(map(str, texts)):
        try:
            values[row] = parse(text)
        except ValueError as error:
            raise refusal("points", f"row {row + 1}, column {heading!r}: {text[:40]!r} {error}") from None
    return values


def _stated_velocity(columns: _Columns) -> Floats:
    """East, north and up [3, n], in metres a second. A file may leave out the last."""
    if not all(name in columns for name in _VELOCITIES[:2]):
        raise refusal("points", "motion needs both of the columns Velocity East and Velocity North")
    found = [columns[name] for name in _VELOCITIES if name in columns]
    marks = cells.decimal_marks(str(text) for _, texts in found for text in texts)
    velocity = np.zeros((3, len(found[0][1])))
    for axis, column in enumerate(found):
        if not (unit := _UNIT.fullmatch(heading_parts(column[0])[1] or "m/s")):
            raise refusal("points", f"column {column[0]!r}: give velocities in m/s, m/yr or mm/yr")
        velocity[axis] = _parsed(column, lambda text: cells.number(text, marks)) * _METRES[unit[1]]
        velocity[axis] /= 1 if unit[2] else _YEAR
        if (np.abs(velocity[axis]) > _FASTEST).any():
            cause = f"no ground moves at {np.nanmax(np.abs(velocity[axis])):.3g} m/s"
            raise refusal("points", f"column {column[0]!r}: {cause}; for metres a year, end its heading in (m/yr)")
    return velocity


def _plate_velocity(plate: str, lon: Floats, lat: Floats, height: Floats) -> Floats:
    """East, north and up [3, n], in metres a second."""
    from isodop_data.corrections.plates import plate_motion
    from isodop_data.products.geodesy import local_axes, to_ecef

    rotation, translation = plate_motion(plate)
    velocity = (np.cross(rotation, to_ecef(lon, lat, height)) + translation) / _YEAR
    return np.asarray((local_axes(lon, lat) * velocity).sum(axis=2))


def _shifted(lon: Floats, lat: Floats, by: Floats) -> tuple[Floats, Floats]:
    from pyproj import Geod

    azimuth = np.degrees(np.arctan2(by[0], by[1]))
    return Geod(ellps="WGS84").fwd(lon, lat, azimuth, np.hypot(by[0], by[1]))[:2]


def _seconds_since(columns: _Columns, survey_epoch: float | None, scene: Mapping[str, Any]) -> Floats:
    """To the start of the scene. In its few minutes no ground moves measurably."""
    from isodop_data.corrections.plates import decimal_year
    from isodop_data.models.epoch import epoch_after

    start = scene["radar_grid"]["azimuth_start"] if "radar_grid" in scene else scene.get("collect_start", 0.0)
    now, year = datetime.fromisoformat(epoch_after(scene["epoch"], start)), decimal_year(scene["epoch"], start)
    if survey_epoch is not None:
        return np.array((year - survey_epoch) * _YEAR)
    if _DATE not in columns:
        raise refusal("survey_epoch", "required, since the points have velocities but no column Survey Date")

    def since(text: str) -> float:
        if not (text := text.strip()):
            return np.nan
        if re.fullmatch(r"(19|20|21)\d\d([.,]\d*)?", text):
            return (year - float(text.replace(",", "."))) * _YEAR
        try:
            date = datetime.fromisoformat(text.replace("/", "-"))
        except ValueError:
            raise ValueError("is no date such as 2016-03-01 or 2016-03-01T12:00:00, nor a decimal year") from None
        return (now - date.replace(tzinfo=date.tzinfo or UTC)).total_seconds()

    return _parsed(columns[_DATE], since)


def _checked(displacement: Floats, is_up_applied: bool) -> Floats:
    if unknown := np.count_nonzero(np.isnan(displacement).any(axis=0)):
        note(f"{unknown} of the points lack a velocity or a survey date; what is missing moves them by nothing")
    displacement = np.nan_to_num(displacement)
    if (farthest := np.linalg.norm(displacement, axis=0).max()) > _USUAL_METRES:
        note(f"a point has moved by {farthest:,.0f} m since its survey; is its velocity in the heading's unit?")
    if not is_up_applied and displacement[2].any():
        note("the points have no heights of their own, so they stay on the terrain whatever their upward velocity")
    return displacement
