"""Kernel source to shared libraries, through the system's C++ compiler and a cache on disk."""

import hashlib
import os
import platform
import shlex
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path

from isodop_gpu.errors import BackendUnavailable
from isodop_gpu.modules import Module

# No contraction: the compiler would fuse differently from one kernel to the next, and bits would differ.
_FLAGS = (
    "-std=c++17 -O2 -ftree-vectorize -ffp-contract=off -fno-math-errno -fno-trapping-math -fno-strict-aliasing "
    "-fPIC -shared -fvisibility=hidden -Wno-psabi"
)
_AVX2 = ("avx2", "fma", "bmi2")
# Widest first. Each name is a flag in /proc/cpuinfo and, after -m, an option of the compiler.
INSTRUCTION_SETS = {"avx512": (*_AVX2, "avx512f", "avx512dq", "avx512bw", "avx512vl"), "avx2": _AVX2, "baseline": ()}


def processor_fact(name: str) -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith(name)), "")


def supported_instruction_sets() -> list[str]:
    present = set(processor_fact("flags").split())
    return [name for name, needed in INSTRUCTION_SETS.items() if present.issuperset(needed)]


class Compiler:
    def __init__(self, cache: Path, instruction_set: str) -> None:
        self._cache = cache
        self._command = shlex.split(os.environ.get("CXX") or "c++")
        self._flags = [*_FLAGS.split(), *(f"-m{feature}" for feature in INSTRUCTION_SETS[instruction_set])]

    @cached_property
    def identity(self) -> str:
        version = self._run(["--version"]).partition("\n")[0]
        return " ".join([version, platform.machine(), *self._command[1:], *self._flags])

    def library(self, module: Module) -> Path:
        key = hashlib.sha256(f"{self.identity}\n{module.checked_source}".encode()).hexdigest()[:24]
        library = self._cache / f"{module.path.stem}-{key}.so"
        if not library.exists():
            self._cache.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._cache) as scratch:
                built = Path(scratch) / library.name
                self._run([*self._flags, "-pipe", "-x", "c++", "-", "-o", str(built)], module.checked_source)
                built.rename(library)
        return library

    def _run(self, arguments: list[str], source: str = "") -> str:
        advice = "install g++ (apt install g++, or dnf install gcc-c++), or name a compiler in CXX"
        try:
            done = subprocess.run([*self._command, *arguments], input=source, capture_output=True, text=True)
        except OSError as error:
            raise BackendUnavailable(f"the CPU back end cannot run {self._command[0]!r}: {advice}") from error
        if done.returncode:
            raise BackendUnavailable(f"{self._command[0]} failed; {advice}\n{done.stderr[:6000]}")
        return done.stdout
