"""The layers of the geometry routes: what each means, and in which unit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class LayerFacts:
    unit: str
    meaning: str
    is_code: bool = False  # a small whole number, stored as uint8 by default
    period: float | None = None  # of an angle that wraps


SCENE_LAYERS = {
    "lon": LayerFacts("degree", "longitude, in -180..180", period=360),
    "lat": LayerFacts("degree", "geodetic latitude"),
    "height": LayerFacts("m", "height above the WGS 84 ellipsoid"),
    "ecef_x": LayerFacts("m", "Earth-fixed x"),
    "ecef_y": LayerFacts("m", "Earth-fixed y"),
    "ecef_z": LayerFacts("m", "Earth-fixed z"),
    "sample": LayerFacts("pixel", "the image's column"),
    "line": LayerFacts("pixel", "the image's row"),
    "azimuth_time": LayerFacts("s", "imaging time after the scene's epoch, with its correction"),
    "slant_range": LayerFacts("m", "distance to the sensor, with its correction"),
    "in_image": LayerFacts("", "1 within half a pixel of the image's pixels (for offsets, of both), else 0", True),
    "incidence": LayerFacts("degree", "between the line of sight and the ellipsoid's normal"),
    "local_incidence": LayerFacts("degree", "between the line of sight and the terrain's normal"),
    "projection_angle": LayerFacts("degree", "between the normals of the terrain and of the slant plane"),
    "look_angle": LayerFacts("degree", "at the sensor, between the line of sight and the ellipsoid's normal"),
    "los_east": LayerFacts("", "east part of the unit vector from the ground to the sensor"),
    "los_north": LayerFacts("", "north part of the unit vector from the ground to the sensor"),
    "los_up": LayerFacts("", "upward part of the unit vector from the ground to the sensor"),
    "los_azimuth": LayerFacts("degree", "from the ground to the sensor, clockwise from north", period=360),
    "heading": LayerFacts("degree", "of the sensor's velocity, clockwise from the ground point's north", period=360),
    "simulated_amplitude": LayerFacts("", "log10 of Muhleman's backscatter at the local incidence"),
    "layover_shadow": LayerFacts("", "0 clear, 1 shadow, 2 layover, 3 both", True),
    "status": LayerFacts("", "0 solved, or the lowest code that says why not", True),
}
PAIR_LAYERS = {
    "range_offset": LayerFacts("pixel", "secondary minus reference, along the image axis that runs in range"),
    "azimuth_offset": LayerFacts("pixel", "secondary minus reference, along the other image axis"),
    "range_difference": LayerFacts("m", "secondary minus reference slant range"),
    "perpendicular_baseline": LayerFacts("m", "secondary minus reference, normal to the slant plane and upward"),
    "geometric_phase": LayerFacts("rad", "4 pi (range / wavelength), secondary minus reference, not wrapped"),
}
LAYERS = SCENE_LAYERS | PAIR_LAYERS
