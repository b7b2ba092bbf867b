"""What an operator can set, each as an ISODOP_* environment variable."""

import os
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ByteSize, Field, NonNegativeInt, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from isodop_service import limits

Size = Annotated[ByteSize, Field(gt=0)]


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "isodop"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="ISODOP_", env_ignore_empty=True)

    backend: Literal["auto", "cuda", "cpu"] = "auto"
    data_dir: Path = Field(default_factory=_default_data_dir)
    cache_dir: Path | None = None
    warm_up: bool = True

    threads: PositiveInt | None = None
    instruction_set: Literal["avx512", "avx2", "baseline"] | None = None
    cuda_device: NonNegativeInt = 0
    gpu_memory_bytes: Size | None = None
    raster_cache_bytes: Size = ByteSize(2 * 2**30)
    batch_bytes: Annotated[Size, Field(le=limits.BATCH_BYTES)] = ByteSize(8 * 2**20)

    max_json_bytes: Size = ByteSize(64 * 2**20)
    max_upload_bytes: Size = ByteSize(16 * 2**30)
    max_raster_decoded_bytes: Size = ByteSize(64 * 2**30)
    max_points: PositiveInt = 2**36

    @property
    def kernel_cache(self) -> Path:
        return self.cache_dir or self.data_dir / "cache"
