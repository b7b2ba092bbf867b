"""One method an operation."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self

from numpy.typing import ArrayLike

from isodop._burst_rows import points_by_burst
from isodop._corrections.asked import Corrections, tags_of
from isodop._corrections.motion import on_scene_date
from isodop._corrections.scenes import corrected
from isodop._dems.surfaces import Surface
from isodop._dems.terrain import PathLike, Terrain, is_id
from isodop._domains import Domain, Points, pixels_of
from isodop._json import Json
from isodop._polynomials.layers import chosen_layers, name_of, offer_of
from isodop._products.choosing import Bursts
from isodop._products.entries import image_size
from isodop._products.swaths import Scenes, Swath, entries_in, is_list, read_bursts
from isodop._requests import Formats, Requests, ground_under, names_in, of_tiles
from isodop._result import Result
from isodop._stack import Stack
from isodop._transport import stored
from isodop._transport.caller import Caller
from isodop._transport.services import Services
from isodop._transport.uploads import Upload
from isodop_data.bands import PIXEL_AXES
from isodop_data.errors import BadInput
from isodop_data.layers import DEFAULT_LAYERS, Layer
from isodop_data.orbits.interpolation import Interpolation
from isodop_data.pixels.elements import Resampling

if TYPE_CHECKING:
    from isodop._images.acquisitions import Product
    from isodop._pairs.dates import Secondaries


class Client:
    """Talks to one service, to several of one build, or with no URL to a private one. Threads may share it.

    `connections` is how many row windows each URL is asked for at once. `api_key` defaults to $ISODOP_API_KEY.
    `timeout` is the longest silence on a connection, in seconds, and `retry_seconds` how long to go on trying
    without progress. With `wait=False` a private service starts in the background, and the first request waits for it.

    The operations share these arguments:

    - A scene is its JSON as a dict, an entry of `read_product`, or the path of a product that has only one.
      A list of entries, such as `read_bursts` gives, is the one image that those bursts make.
    - `looks`, in radar geometry, is the samples and the lines of a block. The result then has a point at the centre of
      each whole block of the domain, which must be a window of pixels with no step.
    - `terrain` is a `Terrain`, or a height in metres above the WGS 84 ellipsoid. Points with `z` need none.
    - `layers` is a name or a list of them. Lengths are in metres, angles in degrees and phases in radians.
    - `formats` is a dtype or a `Format` for every layer but the codes, or a dict of them by layer.
    - `datum_accuracy`, in metres, accepts a datum transformation of the DEM, the geoid or `crs` that PROJ rates so
      or better, where its best one needs a grid that the service lacks.
    - `corrections` names what is applied beyond geometry, such as tides and the atmosphere. By default nothing is.

    >>> with isodop.Client(url) as client:
    ...     ground = client.rdr2geo("grd.xml", isodop.Points(450, 300), terrain=300).to_numpy()
    >>> ground["lon"].round(2), ground["lat"].round(2)
    (array([12.35]), array([41.84]))
    """

    def __init__(
        self,
        url: str | Sequence[str] | None = None,
        *,
        connections: int = 1,
        api_key: str | None = None,
        timeout: float = 600.0,
        retry_seconds: float = 60.0,
        wait: bool = True,
    ) -> None:
        urls = [url] if isinstance(url, str) else url
        self._services = Services(
            urls, api_key or os.environ.get("ISODOP_API_KEY"), connections, timeout, retry_seconds
        )
        self._requests = Requests(self._services)
        if wait:
            _ = self._services.endpoints

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Close idle connections, and stop the private service if there is one. The end of a `with` block does too.

        >>> isodop.Client(url).close()
        """
        self._services.close()

    @property
    def urls(self) -> list[str]:
        """Those of its services, or of the private one.

        >>> isodop.Client(["gpu-1:8000", "https://gpu-2/isodop/"]).urls
        ['http://gpu-1:8000', 'https://gpu-2/isodop']
        """
        return [endpoint.url for endpoint in self._services.endpoints]

    def info(self) -> Json:
        """The version, build, back end, devices and limits of the first service that answers.

        >>> client.info()["backend"]
        'cpu'
        """
        with Caller(self._services) as caller:
            return dict(caller.json("GET", "/v1/info"))

    def upload_raster(self, path: PathLike) -> Json:
        """Store a GeoTIFF on every service that lacks it, and describe it.

        It stays until it is deleted. `Terrain` uploads by itself too, but what it sends expires after a day unused.
        The description has its `id`, its size in pixels, its CRS, and its `lowest` and `highest` heights in metres.

        >>> dem = client.upload_raster("dem.tif")
        >>> dem["rows"], dem["columns"], round(dem["lowest"])
        (30, 40, 277)
        """
        return stored.keep(self._services, Upload.of_raster(Path(path)))

    def rasters(self) -> list[Json]:
        """The DEMs and geoids that the first service to answer stores, each as `upload_raster` describes it.

        >>> client.upload_raster("dem.tif") in client.rasters()
        True
        """
        return stored.list_of(self._services, "rasters")

    def upload_image(self, path: PathLike) -> Json:
        """Store a TIFF or a `.npy` with one band of pixels on every service that lacks it, and describe it.

        It needs no georeferencing, and stays until it is deleted. The description has its `id`, its size and its type.

        >>> np.save("pixels.npy", np.ones((3, 4), np.complex64))
        >>> image = client.upload_image("pixels.npy")
        >>> image["rows"], image["columns"], image["data_type"]
        (3, 4, 'complex64')
        """
        return stored.keep(self._services, Upload.of_file("images", Path(path)))

    def images(self) -> list[Json]:
        """The images that the first service to answer stores, each as `upload_image` describes it.

        >>> np.save("pixels.npy", np.ones((3, 4), np.complex64))
        >>> client.upload_image("pixels.npy") in client.images()
        True
        """
        return stored.list_of(self._services, "images")

    def point_sets(self) -> list[Json]:
        """The point sets that the first service to answer stores. Over 20,000 points go up as one.

        >>> _ = client.evaluate({"coeffs": [[1]]}, isodop.Points(np.arange(25_000), 0)).to_numpy()
        >>> 25_000 in [stored["count"] for stored in client.point_sets()]
        True
        """
        return stored.list_of(self._services, "point-sets")

    def delete(self, id: str) -> None:
        """Remove a raster, an image or a point set wherever it is stored. Where there are keys, it takes an admin's.

        >>> client.delete((dem := client.upload_raster("wide.tif"))["id"])
        >>> dem in client.rasters()
        False
        """
        if not is_id(id):
            raise BadInput("id: must be 64 hexadecimal digits")
        stored.delete(self._services, id)

    def evaluate(
        self,
        layers: Mapping[str, Any] | Sequence[Mapping[str, Any]] | PathLike,
        domain: Domain | None = None,
        *,
        formats: Formats | None = None,
        math: Literal["precise", "fast"] = "precise",
        names: str | Iterable[str] | None = None,
        transform: Sequence[Mapping[str, Any]] = (),
        heights: "Result | ArrayLike | PathLike | None" = None,
    ) -> Result:
        """Polynomials over a domain, whose shape the result has. `layers` is one of these, or the path of its file:

        - A Poly2d, a fit, or a list of layers as the route takes them. A layer may add a `unit` to label it.
        - An entry of `read_product`. Its polynomials are evaluated on pixels, by default on the whole image.
        - The tiles of `Result.to_polynomials`, by default on their own grid. A height term needs `heights`, in metres
          above the ellipsoid: a number, an array or a `Result` of the domain's shape, or a saved `rdr2geo` result.

        `names` chooses among the layers, and `transform` adds steps to each. `math="fast"` takes single precision
        for the steps' functions.

        >>> doubled = [{"op": "scale", "by": 2}]
        >>> client.evaluate({"coeffs": [[1, 10]]}, isodop.Grid(range(3), [0]), transform=doubled).to_numpy()
        array([[ 2., 22., 42.]])
        >>> client.evaluate(isodop.read_product("slc.xml")[0], names="doppler_centroid").shape
        (300, 1200)
        """
        offer = offer_of(layers)
        chosen = chosen_layers(offer, names, [dict(step) for step in transform])
        offer.check_takes(transform, heights)
        if offer.tiled is not None:
            return of_tiles(offer.tiled, list(map(name_of, chosen)), domain, formats, heights)
        if offer.scene is not None:
            domain = pixels_of(domain, image_size(offer.scene))
        if domain is None:
            raise BadInput("domain: required, since these polynomials belong to no image or grid", field="domain")
        meanings = {name_of(layer): Layer(name_of(layer), layer.get("unit", "")) for layer in chosen}
        sent = [{key: value for key, value in layer.items() if key != "unit"} for layer in chosen]
        axes = PIXEL_AXES if offer.scene else ("x", "y")
        return self._requests.result(
            "/v1/poly2d/evaluate", {"layers": sent, "math": math}, [], domain, meanings, formats, axes
        )

    def fit(
        self,
        domain: Domain,
        values: ArrayLike,
        *,
        x_order: int,
        y_order: int,
        weights: ArrayLike | None = None,
        max_total_degree: int | None = None,
        robust: bool = False,
        outlier_threshold: float | None = None,
    ) -> Json:
        """The least-squares Poly2d, as `poly`, with its residuals in the unit of `values`.

        `values` and `weights` have the domain's shape, and NaN leaves a point out. `x_order` and `y_order` are the
        highest powers, and `max_total_degree` bounds their sum. `robust` finds outliers and fits the rest;
        `outlier_threshold` is then an inlier's largest residual.

        >>> fit = client.fit(isodop.Points([0, 1, 2], 0), [1, 3, 5], x_order=1, y_order=0)
        >>> client.evaluate(fit, isodop.Points(10, 0)).to_numpy().round(6)
        array([21.])
        """
        orders = {"x_order": x_order, "y_order": y_order, "max_total_degree": max_total_degree}
        return self._requests.fit(
            domain, values, weights, {**orders, "robust": robust, "outlier_threshold": outlier_threshold}
        )

    def rdr2geo(
        self,
        scene: Scenes,
        domain: Domain | None = None,
        *,
        terrain: Terrain | float | None = None,
        looks: Sequence[int] | None = None,
        layers: str | Iterable[str] = DEFAULT_LAYERS["rdr2geo"],
        formats: Formats | None = None,
        datum_accuracy: float | None = None,
        corrections: Corrections | None = None,
    ) -> Result:
        """From pixels (x = sample, y = line) to the ground. By default the whole image: shape [lines, samples].

        The default layers are `lon` and `lat` in degrees on WGS 84, and `height` in metres above its ellipsoid.

        >>> terrain = isodop.Terrain("wide.tif", "geoid.tif")
        >>> ground = client.rdr2geo("grd.xml", isodop.Grid(range(0, 900, 300), [300]), terrain=terrain).to_numpy()
        >>> ground["lon"].round(2)
        array([[12.3 , 12.34, 12.37]])
        """
        swath, names = Swath(entries_in(scene)), names_in(layers)
        domain = pixels_of(domain, swath.size, looks)
        needed = self._requests.ground_of_pixels(swath, domain)
        entries, _ = corrected(self._requests, corrections, swath.entries, needed=needed)
        fields = {**Swath(entries).fields(names), "datum_accuracy": datum_accuracy}
        result = self._requests.geometry("rdr2geo", fields, domain, Surface(terrain), needed, names, formats)
        return result.with_tags(**tags_of(corrections))

    def geo2rdr(
        self,
        scene: Scenes,
        domain: Domain | None = None,
        *,
        terrain: Terrain | float | None = None,
        crs: Any = None,
        spacing: float | Sequence[float] | None = None,
        bounds: Sequence[float] | None = None,
        layers: str | Iterable[str] = DEFAULT_LAYERS["geo2rdr"],
        formats: Formats | None = None,
        datum_accuracy: float | None = None,
        corrections: Corrections | None = None,
    ) -> Result:
        """From the ground to pixels: a lookup table. The default layers are `line` and `sample`, counted from 0.

        A domain's x and y are in `crs`, by default degrees of longitude and latitude. `crs="utm"` is the UTM zone, or
        the polar stereographic CRS, of the scene's centre.

        With no domain the result is on the DEM's grid, of shape [rows, columns]. `crs`, `spacing` (one number, or x
        and y) and `bounds` (the outer edges: west, south, east, north), both in the unit of the CRS, choose another.
        With any of these, or a DEM that is cut, a DEM larger than the image gives only its part around the image.

        Points with a list of bursts, of any swaths, get a row for each burst whose valid window holds them, with that
        burst's own `line`. A point in none keeps one empty row. These rows are computed in this call, and their
        `swath`, `burst` and `burst_id` are in the result's tables and in its `domain.columns`.

        >>> terrain = isodop.Terrain("dem.tif", "geoid.tif")
        >>> client.geo2rdr("grd.xml", terrain=terrain).shape
        (30, 40)
        >>> box = 278_000, 4_635_000, 281_000, 4_637_000
        >>> client.geo2rdr("grd.xml", terrain=terrain, crs="utm", spacing=100, bounds=box).to_numpy()["line"].shape
        (20, 30)
        """
        entries, surface, names = entries_in(scene), Surface(terrain), names_in(layers)
        scenes = [entry["scene"] for entry in entries]
        domain, crs = self._requests.on_map(scenes, surface, domain, crs=crs, spacing=spacing, bounds=bounds)
        domain, left_to_service = on_scene_date(domain, crs, scenes[0], corrections)
        fields, needed = {"crs": crs, "datum_accuracy": datum_accuracy}, ground_under(domain, crs)
        entries, _ = corrected(self._requests, left_to_service, entries, needed=needed)
        if is_list(scene) and isinstance(domain, Points):
            result = points_by_burst(self._requests, entries, domain, fields, surface, names, formats)
        else:
            fields = Swath(entries).fields(names) | fields
            result = self._requests.geometry("geo2rdr", fields, domain, surface, needed, names, formats)
        return result.with_tags(**tags_of(corrections))

    def geocode(
        self,
        product: "Product",
        domain: Domain | None = None,
        *,
        terrain: Terrain | float | None = None,
        crs: Any = None,
        spacing: float | Sequence[float] | None = None,
        bounds: Sequence[float] | None = None,
        layers: str | Iterable[str] = DEFAULT_LAYERS["geocode"],
        formats: Formats | None = None,
        datum_accuracy: float | None = None,
        corrections: Corrections | None = None,
        swath: str | None = None,
        burst: Bursts | None = None,
        burst_id: int | str | None = None,
        polarization: str | Sequence[str] | None = None,
        frequency: str | None = None,
        orbit: PathLike | None = None,
        orbit_interpolation: Interpolation | None = None,
        image: PathLike | ArrayLike | None = None,
        image_origin: Sequence[int] | None = None,
        image_looks: Sequence[int] | None = None,
        resampling: Resampling = "bilinear",
        denoise: bool = False,
        db: bool = False,
        uncalibrated: bool = False,
    ) -> Result:
        """An image on a map. The default layer is `gamma0_rtc`: terrain-flattened backscatter, as linear power.

        `product` is a product's path, and brings its own pixels. `swath` to `orbit_interpolation` are `read_scene`'s,
        but what they leave open is all taken: every burst that meets the domain, and every polarization. With several
        of those, a layer of pixels comes once for each, as `gamma0_rtc_VV` and so on.

        `image` puts other pixels in their place: a one-band raster, a `.npy`, or an array [lines, samples]. Then
        `product` may also be a scene or an entry. `image_origin` is the scene's sample and line at which it starts,
        and `image_looks` the samples and lines in each of its pixels. A real pixel, or a complex one's power, is beta0.

        `domain`, `crs`, `spacing` and `bounds` are `geo2rdr`'s, and so are its layers. Without `domain` or `bounds`
        the grid is cropped to the image, with its edges on multiples of `spacing`, or else on the DEM's pixels.

        `resampling` is of the layer `value`: "nearest", "bilinear", "bicubic" or "average". `denoise` subtracts the
        product's noise, `db` gives backscatter as 10 log10, and `uncalibrated` takes the power of a product that has
        no calibration as beta0.

        A service that cannot read the files is sent the window that is needed, which is cut out in this call.

        >>> terrain, beta0 = isodop.Terrain("wide.tif", "geoid.tif"), np.ones((600, 900), np.float32)
        >>> flat = client.geocode("grd.xml", terrain=terrain, crs="utm", spacing=200, image=beta0, db=True)
        >>> flat.shape, flat.dtype.name, flat.tags["dem"], round(float(np.nanmedian(flat)))
        ((48, 52), 'float32', 'wide.tif', -2)
        """
        from isodop._images.acquisitions import Choice
        from isodop._images.geocoding import Radiometry, geocoded

        return geocoded(
            self._requests,
            product,
            Choice(swath, burst, burst_id, polarization, frequency, orbit, orbit_interpolation),
            (image, image_origin, image_looks),
            Radiometry(resampling, denoise, db, uncalibrated),
            Surface(terrain),
            {"domain": domain, "crs": crs, "spacing": spacing, "bounds": bounds, "datum_accuracy": datum_accuracy},
            names_in(layers),
            formats,
            corrections,
        )

    def reflectors(
        self,
        product: "Product",
        points: Points,
        *,
        terrain: Terrain | float | None = None,
        crs: Any = None,
        search: float = 15.0,
        datum_accuracy: float | None = None,
        corrections: Corrections | None = None,
        swath: str | None = None,
        burst: Bursts | None = None,
        burst_id: int | str | None = None,
        polarization: str | Sequence[str] | None = None,
        frequency: str | None = None,
        orbit: PathLike | None = None,
        orbit_interpolation: Interpolation | None = None,
        image: PathLike | ArrayLike | None = None,
        image_origin: Sequence[int] | None = None,
        image_looks: Sequence[int] | None = None,
    ) -> Result:
        """Point targets, measured in the image: a row for each burst and co-polarized image that holds one.

        `points` are surveyed places, and the brightest pixel within `search` metres of each is taken for its target.
        The other arguments are `geocode`'s. The pixels are read in this call, and none is uploaded.

        The layers are the predicted `line` and `sample`, `measured_line` and `measured_sample`, predicted less
        measured in metres as `along_track_error` and `range_error`, the signal-to-clutter ratio `scr_db`, and the
        radar cross-section `rcs_dbsm` where there is a calibration. Tables also have the `swath`, `burst`,
        `polarization` and `verdict`, which is "measured", "faint", "at an edge", "no peak" or "in no image".

        >>> site = client.rdr2geo("grd.xml", isodop.Points(450, 300, 0)).to_numpy()
        >>> line, sample = np.mgrid[:600, :900]
        >>> spot = np.exp(-((sample - 450.25) ** 2 + (line - 300) ** 2) / 4)
        >>> found = client.reflectors("grd.xml", isodop.Points(site["lon"], site["lat"], 0), image=spot).to_numpy()
        >>> found["measured_sample"].round(2), found["range_error"].round(1)
        (array([450.25]), array([-1.3]))
        """
        from isodop._images.acquisitions import Choice
        from isodop._reflectors.survey import surveyed

        return surveyed(
            self._requests,
            product,
            Choice(swath, burst, burst_id, polarization, frequency, orbit, orbit_interpolation),
            (image, image_origin, image_looks),
            points,
            Surface(terrain),
            {"crs": crs, "datum_accuracy": datum_accuracy},
            corrections,
            search,
        )

    def offsets(
        self,
        reference: Scenes,
        secondary: Scenes,
        domain: Domain | None = None,
        *,
        terrain: Terrain | float | None = None,
        looks: Sequence[int] | None = None,
        layers: str | Iterable[str] = DEFAULT_LAYERS["offsets"],
        formats: Formats | None = None,
        datum_accuracy: float | None = None,
        corrections: Corrections | None = None,
    ) -> Result:
        """Where the secondary sees the ground of the reference's pixels, less those pixels.

        By default on the whole reference, of shape [lines, samples], with the layers `range_offset` in samples and
        `azimuth_offset` in lines. With a list of bursts on either side, each of the reference's pairs with the one of
        its ID, and those without a partner give a warning.

        >>> pair = isodop.read_scene("slc.xml", burst=1), isodop.read_scene("second.xml", burst=1)
        >>> client.offsets(*pair, isodop.Points(600, 150), terrain=0).to_numpy()["range_offset"].round()
        array([-18.])
        """
        swath, names = Swath(entries_in(reference)), names_in(layers)
        domain = pixels_of(domain, swath.size, looks)
        if is_list(reference) and isinstance(secondary, str | os.PathLike):
            secondary = read_bursts(secondary)
        partners = entries_in(secondary)
        if is_list(reference) or is_list(secondary):
            swath, partners = swath.paired(partners)
        needed = self._requests.ground_of_pixels(swath, domain)
        entries, partners = corrected(self._requests, corrections, swath.entries, partners, needed=needed)
        fields = {**replace(swath, entries=entries).pair_fields(partners, names), "datum_accuracy": datum_accuracy}
        result = self._requests.geometry("offsets", fields, domain, Surface(terrain), needed, names, formats)
        return result.with_tags(**tags_of(corrections))

    def coregister(
        self,
        reference: "Product",
        secondary: "Secondaries",
        domain: Domain | None = None,
        *,
        terrain: Terrain | float | None = None,
        looks: Sequence[int] | None = None,
        refine: str | Iterable[str] | None = None,
        common_band: bool = False,
        layers: str | Iterable[str] = DEFAULT_LAYERS["coregister"],
        formats: Formats | None = None,
        datum_accuracy: float | None = None,
        corrections: Corrections | None = None,
        swath: str | None = None,
        burst: Bursts | None = None,
        burst_id: int | str | None = None,
        polarization: str | None = None,
        frequency: str | None = None,
        orbit: PathLike | None = None,
        orbit_interpolation: Interpolation | None = None,
        secondary_burst: int | None = None,
        secondary_orbit: PathLike | None = None,
        image: PathLike | ArrayLike | None = None,
        image_origin: Sequence[int] | None = None,
        secondary_image: PathLike | ArrayLike | None = None,
        secondary_image_origin: Sequence[int] | None = None,
    ) -> Result | Stack:
        """The secondary's complex pixels on the reference's: `slc`, and the layers of `offsets`.

        Both are products, as for `geocode`. `swath` to `orbit_interpolation` choose in the reference: by default every
        burst of its one swath, as one image, in the first polarization that both have. Each burst pairs with the
        secondary's of the same ID, and those without a partner give a warning. A folder as `orbit` serves both dates.
        `image` and `secondary_image` put other pixels in a product's place, from their `_origin` on.

        `refine` measures the secondary's shift within the domain, in this call, and adds it to the offsets:
        "correlation", "esd" (from TOPS burst overlaps) or "correlation,esd". The `tags` report it, in pixels.
        `common_band` first filters both images to the range band that they share.

        A list of secondaries gives a `Stack`. Only `refine` reads any of the reference's pixels.

        >>> moved = client.coregister("before.SAFE", "after.SAFE", burst=1, terrain=0)
        >>> moved.shape, moved.dtype.name, moved.tags["secondary_product"]
        ((300, 1200), 'complex64', 'after.SAFE')
        """
        return self._compared("coregister", locals())

    def interferogram(
        self,
        reference: "Product",
        secondary: "Secondaries",
        domain: Domain | None = None,
        *,
        terrain: Terrain | float | None = None,
        looks: Sequence[int] | None = None,
        crs: Any = None,
        spacing: float | Sequence[float] | None = None,
        bounds: Sequence[float] | None = None,
        refine: str | Iterable[str] | None = None,
        common_band: bool = False,
        layers: str | Iterable[str] = DEFAULT_LAYERS["interferogram"],
        formats: Formats | None = None,
        datum_accuracy: float | None = None,
        corrections: Corrections | None = None,
        swath: str | None = None,
        burst: Bursts | None = None,
        burst_id: int | str | None = None,
        polarization: str | None = None,
        frequency: str | None = None,
        orbit: PathLike | None = None,
        orbit_interpolation: Interpolation | None = None,
        secondary_burst: int | None = None,
        secondary_orbit: PathLike | None = None,
        image: PathLike | ArrayLike | None = None,
        image_origin: Sequence[int] | None = None,
        secondary_image: PathLike | ArrayLike | None = None,
        secondary_image_origin: Sequence[int] | None = None,
    ) -> Result | Stack:
        """The mean of the reference times the conjugate of the flattened secondary: `phase` and `coherence`.

        The phase, in radians, grows as the ground moves away from the sensor. The means are over blocks of `looks`,
        samples by lines; points are then the centres of such blocks. With `crs`, `spacing` or `bounds` they are over
        the cells of a map, as in `geocode`, and every swath is taken. The other arguments are `coregister`'s.

        >>> fringes = client.interferogram("before.SAFE", "after.SAFE", burst=1, terrain=0, looks=(20, 4))
        >>> fringes.shape, list(fringes.formats)
        ((75, 60), ['phase', 'coherence'])
        """
        return self._compared("interferogram", locals())

    def correlate(
        self,
        reference: "Product",
        secondary: "Secondaries",
        domain: Domain | None = None,
        *,
        terrain: Terrain | float | None = None,
        looks: Sequence[int] | None = None,
        patch: Sequence[int] = (64, 64),
        common_band: bool = False,
        layers: str | Iterable[str] = DEFAULT_LAYERS["correlate"],
        formats: Formats | None = None,
        datum_accuracy: float | None = None,
        corrections: Corrections | None = None,
        swath: str | None = None,
        burst: Bursts | None = None,
        burst_id: int | str | None = None,
        polarization: str | None = None,
        frequency: str | None = None,
        orbit: PathLike | None = None,
        orbit_interpolation: Interpolation | None = None,
        secondary_burst: int | None = None,
        secondary_orbit: PathLike | None = None,
        image: PathLike | ArrayLike | None = None,
        image_origin: Sequence[int] | None = None,
        secondary_image: PathLike | ArrayLike | None = None,
        secondary_image_origin: Sequence[int] | None = None,
    ) -> Result | Stack:
        """Where the secondary's content lies, less where geometry puts it: `range_shift` and `azimuth_shift`.

        They are in pixels, and `correlation`, from 0 to 1, is that of the amplitudes at the peak. `patch` is the
        samples and lines around each point, and shifts up to a quarter of it are found. Without a domain or `looks`
        the points are a patch apart. The other arguments are `coregister`'s.

        >>> client.correlate("before.SAFE", "after.SAFE", burst=1, terrain=0, patch=(100, 50)).shape
        (6, 12)
        """
        return self._compared("correlate", locals())

    def _compared(self, operation: str, arguments: Mapping[str, Any]) -> Result | Stack:
        """`arguments` are the method's `locals()`, which spares each of the three a second list of its parameters."""
        from isodop._pairs.comparing import compared

        return compared(self._requests, operation, arguments)
