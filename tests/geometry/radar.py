"""Radars whose flight is known in closed form, so that a test needs no solver to judge a result."""

from dataclasses import dataclass, field, replace

import numpy as np
from numpy.polynomial.polynomial import polyval2d

from tests.geometry.earth import dot, east_north_up, length, to_ecef, unit

EPOCH = "2026-03-14T09:26:53.589793Z"
ABEAM = 100.0  # seconds after the epoch at which the middle pixel is imaged
SAMPLES, LINES = 2001, 1001
MIDDLE = 1000, 500
WAVELENGTH = 0.0555
EARTH_SPIN = 7.292115e-5


def poly_value(poly, x, y):
    if poly is None:
        return 0.0
    u, v = (x - poly.get("x_mean", 0)) / poly.get("x_norm", 1), (y - poly.get("y_mean", 0)) / poly.get("y_norm", 1)
    return polyval2d(*np.broadcast_arrays(v, u), np.array(poly["coeffs"], float))


@dataclass(frozen=True)
class Radar:
    """A satellite whose middle pixel is at (lon, lat, height), where it has this incidence and heading."""

    lon: float = 11.3
    lat: float = 46.5
    height: float = 0.0
    incidence: float = 35.0
    heading: float = -12.0
    side: str = "right"
    slant_range: float = 850e3
    speed: float = 7500.0
    spin: float = EARTH_SPIN
    sway: float = 0.0  # metres to each side
    spacing: float = 10.0  # seconds between state vectors
    range_step: float = 2.0
    interpolation: str = "hermite"
    polys: dict = field(default_factory=dict)  # doppler, range_correction, azimuth_correction
    moved: tuple = (0.0, 0.0, 0.0)  # ECEF metres, of the whole flight
    delay: float = 0.0  # seconds by which the flight is late

    def but(self, **changes):
        return replace(self, **changes)

    @property
    def sign(self):
        return 1 if self.side == "right" else -1

    @property
    def azimuth_step(self):
        return 5 / self.speed

    @property
    def target(self):
        return to_ecef(self.lon, self.lat, self.height)

    @property
    def axes(self):
        """At the target: along the flight, level and away from the radar, and up."""
        east, north, up = east_north_up(self.lon, self.lat)
        forward = np.sin(np.radians(self.heading)) * east + np.cos(np.radians(self.heading)) * north
        return forward, self.sign * np.cross(forward, up), up

    def state(self, time):
        """Earth-fixed position and velocity: an ellipse about the Earth's centre, with the Earth turning under it."""
        forward, away, up = self.axes
        incidence, spin = np.radians(self.incidence), np.array([0, 0, self.spin])
        start = self.target + self.slant_range * (np.cos(incidence) * up - np.sin(incidence) * away)
        inertial = self.speed * forward + np.cross(spin, start)
        rate, t = length(inertial) / length(start), np.asarray(time, float)[..., None] - ABEAM - self.delay
        position = (
            start * np.cos(rate * t) + inertial / rate * np.sin(rate * t) + self.sway * (1 - np.cos(t / 9)) * away
        )
        velocity = inertial * np.cos(rate * t) - start * rate * np.sin(rate * t) + self.sway / 9 * np.sin(t / 9) * away

        def turned(vector):
            level = (vector[..., 0] + 1j * vector[..., 1]) * np.exp(-1j * self.spin * t[..., 0])
            return np.stack([level.real, level.imag, vector[..., 2]], axis=-1)

        return turned(position) + self.moved, turned(velocity - np.cross(spin, position))

    def orbit(self, times=None):
        times = np.arange(3.0, 200, self.spacing) if times is None else np.asarray(times, float)
        position, velocity = self.state(times)
        vectors = {"time": times.tolist(), "position": position.tolist(), "velocity": velocity.tolist()}
        return {"epoch": EPOCH, **vectors, "interpolation": self.interpolation}

    def nominal(self, sample, line):
        """A pixel's slant range and time."""
        return self.slant_range + (sample - MIDDLE[0]) * self.range_step, ABEAM + (line - MIDDLE[1]) * self.azimuth_step

    def corrected(self, sample, line):
        slant_range, time = self.nominal(np.asarray(sample), np.asarray(line))
        return (
            slant_range + poly_value(self.polys.get("range_correction"), slant_range, time),
            time + poly_value(self.polys.get("azimuth_correction"), slant_range, time),
        )

    def scene(self, **changes):
        range_start, azimuth_start = self.nominal(0, 0)
        grid = {"azimuth_start": azimuth_start, "azimuth_step": self.azimuth_step, "lines": LINES, "samples": SAMPLES}
        return {
            **{"kind": "slant_range", "epoch": EPOCH, "orbit": self.orbit(), "wavelength": WAVELENGTH},
            "look_side": self.side,
            "radar_grid": {**grid, "range_start": range_start, "range_step": self.range_step},
            **self.polys,
            **changes,
        }

    def with_polys(self, squint_deg=3.0):
        """Doppler and both corrections, each changing with range and with time."""
        spans = {"x_mean": self.slant_range, "x_norm": 1000 * self.range_step}
        spans |= {"y_mean": ABEAM, "y_norm": 500 * self.azimuth_step}
        shape = np.array([[1, 0.02, -0.004], [0.01, 0.003, 0.001]])
        sizes = {
            "doppler": 2 * self.speed * np.sin(np.radians(squint_deg)) / WAVELENGTH,
            "range_correction": 31.0,
            "azimuth_correction": -9 * self.azimuth_step,
        }
        return self.but(polys={name: {"coeffs": (size * shape).tolist(), **spans} for name, size in sizes.items()})

    def circle(self, sample, line):
        """Where a pixel can be: the centre, and radii downward and towards the side that is looked at."""
        slant_range, time = self.corrected(sample, line)
        position, velocity = self.state(time)
        forward = unit(velocity)
        doppler = poly_value(self.polys.get("doppler"), slant_range, time)
        ahead = slant_range * doppler * WAVELENGTH / (2 * length(velocity))
        right = unit(np.cross(forward, position * [1, 1, 1.00674]))
        radius = np.sqrt(slant_range**2 - ahead**2)[..., None]
        return position + ahead[..., None] * forward, np.cross(forward, right) * radius, self.sign * right * radius

    def miss(self, sample, line, point):
        """Metres from a point to the pixel's half of its circle."""
        centre, down, outward = self.circle(sample, line)
        spoke = point - centre
        across = np.hypot(dot(spoke, unit(down)), dot(spoke, unit(outward))) - length(down)
        miss = np.hypot(across, dot(spoke, unit(np.cross(down, outward))))
        return np.where(dot(spoke, unit(outward)) > -1e-5 * length(down), miss, np.inf)


SATELLITE = Radar()
AIRCRAFT = Radar(incidence=50, heading=70, slant_range=15e3, speed=200, spin=0, sway=4, spacing=2)
RADARS = {
    "satellite": SATELLITE,
    "left, descending, lagrange": Radar(lon=-70.2, lat=-33, heading=192, side="left", interpolation="lagrange"),
    "squinted and corrected": SATELLITE.with_polys(0.1),
    "aircraft": AIRCRAFT,
    "aircraft, left and squinted": AIRCRAFT.but(side="left", interpolation="lagrange").with_polys(-4),
    "antimeridian": Radar(lon=180, lat=-16.8),
    "north pole": Radar(lon=40, lat=90, incidence=44),
    "south pole": Radar(lon=-150, lat=-90, side="left", incidence=25),
}


def scattered(count, seed=0, margin=0.0):
    """Samples and lines all over the image, and this share of it beyond each edge."""
    return np.random.default_rng(seed).uniform(-margin, 1 + margin, (2, count)) * [[SAMPLES - 1], [LINES - 1]]
