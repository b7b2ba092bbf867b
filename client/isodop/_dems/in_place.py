"""A window of one GeoTIFF that the services read where it lies, which spares cutting, hashing and sending it."""

from pathlib import Path

import rasterio

from isodop._dems.dem_files import DemFile
from isodop._dems.mosaic import Mosaic
from isodop._files.gdal import gdal
from isodop._json import encode
from isodop._transport.caller import Caller
from isodop._transport.in_place import infos_of, is_listed
from isodop._transport.services import Services
from isodop._transport.uploads import Upload
from isodop_data.errors import BadInput, Error, OverLimit
from isodop_data.pixels.file_bytes import fingerprint

_ROUTE = "/v1/rasters/in-place"
_WITHOUT_THE_ROUTE = (404, 405)  # what an older service answers
# A service reads a few pages at a time, so it would decompress a wider strip or tile again and again.
_LONGEST_BLOCK_SIDE = 1024


def named_in_place(part: Mosaic, services: Services) -> Upload | None:
    """It has the heights and the place that a cut would have. None where a cut is needed."""
    tile, window = part.tiles[0], part.window_of_one
    if window is None or type(tile) is not DemFile or not (path := Path(tile.name).resolve()).is_file():
        return None
    if not (is_listed(str(path), infos_of(services)) and _suits(tile.name)):
        return None
    lines, samples = window.toranges()
    body = encode(
        {"file": str(path), "fingerprint": fingerprint(path.stat()), "window": {"lines": lines, "samples": samples}}
    )
    ids = set()
    for slot in range(len(services.endpoints)):
        try:
            with Caller(services, slot, stays=True) as caller:
                named = caller.json("POST", _ROUTE, body)
        except (BadInput, OverLimit):  # a cut either serves, or is refused in the user's own terms
            return None
        except Error as error:
            if error.status in _WITHOUT_THE_ROUTE:
                return None
            raise
        if tuple(named["geotransform"]) != part.transform.to_gdal():  # as GDAL's options here may make it
            return None
        ids.add(named["id"])
    return Upload("rasters", ids.pop(), body, tile.name, _ROUTE) if len(ids) == 1 else None


def _suits(name: str) -> bool:
    """A service sees nothing that lies beside the file, such as a mask or a no-data value."""
    with gdal(), rasterio.open(name) as file:
        is_quick = file.compression is None or max(file.block_shapes[0]) <= _LONGEST_BLOCK_SIDE
        return file.driver == "GTiff" and len(file.files) == 1 and is_quick
