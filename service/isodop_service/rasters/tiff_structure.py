"""Whether a GeoTIFF's directories are all there, and how they lay out its pixels."""

from contextlib import ExitStack, suppress
from pathlib import Path

from isodop_data.errors import BadInput
from isodop_data.pixels.file_bytes import open_bytes
from isodop_data.pixels.tiff_directory import MOST_DIRECTORIES, SIGNATURES, TooManyImages, directories


def check_structure(path: Path, field: str) -> None:
    with ExitStack() as held:
        source = open_bytes(path, held)
        if not source.head().startswith(SIGNATURES):
            cure = "; send the file's own bytes as the request body" if field == "body" else ""
            raise BadInput(f"{field}: not a GeoTIFF{cure}")
        try:
            directories(source)
        except TooManyImages:
            raise BadInput(
                f"{field}: the GeoTIFF holds more than {MOST_DIRECTORIES} images; upload the one with the heights"
            ) from None
        except BadInput:
            raise damaged(field) from None


def lies_plainly(path: Path) -> bool:
    """Whether every block is there, and its bytes are its pixels."""
    with ExitStack() as held, suppress(BadInput, KeyError):  # damage is told by whoever reads the pixels
        image = directories(open_bytes(path, held))[0]
        return image.is_raw and all(numbers.all() for numbers in image.blocks())
    return False


def damaged(field: str) -> BadInput:
    return BadInput(
        f"{field}: the GeoTIFF cannot be decoded: it is cut short or corrupt, or its compression is unknown"
    )
