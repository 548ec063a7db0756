"""What a row of the scoreboard is made of."""

import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from measure import cpu_seconds, machine_factor


class Input:
    """`build(folder, *shape)` makes the data, at up to three sizes."""

    def __init__(self, name: str, build: Callable, units: str, *shapes: tuple) -> None:
        self.name, self.build, self.units = name, build, units
        sizes = ("small", "usual", "10x")[: len(shapes)] if shapes[1:] else ("usual",)
        self.shapes = dict(zip(sizes, shapes, strict=True))

    def store(self, scratch: Path, sizes: Sequence[str] = ()) -> None:
        """Build the data here, so that the measured process imports nothing early."""
        for size in sizes or self.shapes:
            folder = scratch / self.name / size
            if not (folder / "data.pickle").exists():
                folder.mkdir(parents=True, exist_ok=True)
                data = self.build(folder, *self.shapes[size])
                (folder / "data.pickle").write_bytes(pickle.dumps(data, protocol=5))

    def load(self, scratch: Path, size: str) -> SimpleNamespace:
        with (scratch / self.name / size / "data.pickle").open("rb") as file:
            return SimpleNamespace(folder=Path(file.name).parent, **pickle.load(file))


@dataclass(frozen=True)
class Peer:
    """A Python package. `prepare(data)` gives the call to time."""

    name: str
    prepare: Callable[[SimpleNamespace], Any]
    size: str = "usual"

    def seconds(self, load: Callable[[str], SimpleNamespace]) -> float | None:
        """The time of a warm call, or None if the peer is not installed."""
        try:
            self.prepare(load("small"))()
        except ModuleNotFoundError:
            return None
        call = self.prepare(load(self.size))
        seconds = cpu_seconds(call)
        return seconds if seconds > 1 else min(seconds, cpu_seconds(call))


class Program(Peer):
    """Another program. `prepare(data)` runs it, and gives its own time or None."""

    def seconds(self, load: Callable[[str], SimpleNamespace]) -> float | None:
        return self.prepare(load(self.size))


@dataclass(frozen=True)
class Recorded:
    """A time from another machine, on which our calibration took `calibration`."""

    peer: str
    recorded: float
    calibration: float = 0.24
    size: str = "usual"

    @property
    def name(self) -> str:
        return f"{self.peer} (recorded)"

    def seconds(self, _: object) -> float:
        return self.recorded * machine_factor() * 0.24 / self.calibration


@dataclass(frozen=True)
class Job:
    """A call, its input, and its peers."""

    name: str
    data: Input
    call: Callable[[SimpleNamespace], object]
    peers: Sequence[Peer | Recorded] = ()
    command: bool = False  # whether the work is done by a process that `call` starts
    largest: bool = False  # whether it is listed apart, with its process's peak memory
