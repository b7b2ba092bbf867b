"""What a row reports: figures, each with its peer's, its target, and how the two answers compare."""

from dataclasses import asdict, dataclass
from typing import Any


class CannotRun(Exception):
    """This machine lacks something that the row needs. The message says what."""


@dataclass(frozen=True)
class Target:
    """One bound: on the ratio of the peer's figure to ours, or on our figure."""

    ratio: float | None = None
    most: float | None = None
    least: float | None = None


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    peer: str | None = None
    peer_value: float | None = None
    target: Target | None = None
    note: str = ""
    unit: str = "ms"

    @property
    def ratio(self) -> float | None:
        """Above 1, isodop is the quicker or the smaller."""
        return None if self.peer_value is None else self.peer_value / self.value

    def judged(self) -> tuple[str, bool] | tuple[None, None]:
        """The target in words, and whether it holds."""
        match self.target:
            case Target(ratio=least) if least is not None and self.ratio is not None:
                return f"ratio of {least:.3g} or more", self.ratio >= least
            case Target(most=most) if most is not None:
                return f"at most {rounded(most)} {self.unit}", self.value <= most
            case Target(least=least) if least is not None:
                return f"at least {least:g} {self.unit}", self.value >= least
        return None, None

    def saved(self) -> dict[str, Any]:
        target, holds = self.judged()
        return {**asdict(self), "ratio": self.ratio, "target": target, "holds": holds}

    def __str__(self) -> str:
        value = f"{self.value:.4f}" if self.unit == "%" else rounded(self.value)
        line = f"  {self.name:<44}{value:>12} {self.unit:<5}"
        if self.peer_value is not None and self.ratio is not None:
            line += f" | {self.peer}: {rounded(self.peer_value)} {self.unit} | ratio {rounded(self.ratio)}"
        target, holds = self.judged()
        if target:
            line += f" | {'holds' if holds else 'MISSED'}: {target}"
        return f"{line}\n      {self.note}" if self.note else line


def rounded(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def agreement(difference: float, allowed: float, measure: str) -> str:
    """A note for a figure. A time for a wrong answer is no figure, so past `allowed` the row fails."""
    if not difference <= allowed:
        raise AssertionError(f"answers differ by {difference:.2g} {measure}, and {allowed:g} is allowed")
    return f"answers differ by {difference:.2g} {measure}"
