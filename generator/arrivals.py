"""The arrival processes. Each draws one app's start times, in seconds, and its picks from the pool."""

import math
from abc import abstractmethod
from typing import Annotated, ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from sharebench.model.settings import AppCount
from sharebench.model.strict import Strict
from sharebench.model.workload import MAX_SECONDS

Floats = NDArray[np.float64]
Draw = tuple[Floats, NDArray[np.int64]]
Time = Annotated[float, Field(ge=0, le=MAX_SECONDS)]
Span = Annotated[float, Field(ge=0.001, le=MAX_SECONDS)]


class Arrivals(Strict):
    """`pool`, in the methods below, holds the expected duration of each variant that may be picked."""

    kind: ClassVar[str]
    times: ClassVar[tuple[str, ...]] = ("duration", "min_duration", "max_duration", "delay", "lead_in")

    apps: AppCount = 2
    duration: Span
    intensity: Annotated[float, Field(gt=0, le=1e9)]
    min_duration: Time = 0.0
    max_duration: Time = MAX_SECONDS
    scale: Annotated[float, Field(ge=1e-6, le=1e6)] = 1.0
    queries: Annotated[tuple[str, ...], Field(strict=False)] = ()
    delay: Time = 0.0
    lead_in: Time = 0.0

    @abstractmethod
    def expected_count(self, app: int, pool: Floats) -> float: ...

    @abstractmethod
    def draw(self, app: int, pool: Floats, stream: np.random.Generator) -> Draw: ...


class Random(Arrivals):
    """`intensity` queries a minute for each app, at uniformly random times."""

    kind = "random"

    def expected_count(self, app: int, pool: Floats) -> int:
        return round(self.intensity * self.duration / 60)

    def draw(self, app: int, pool: Floats, stream: np.random.Generator) -> Draw:
        count = self.expected_count(app, pool)
        return np.sort(stream.random(count)) * self.duration, _picks(stream, pool, count)


class Constant(Arrivals):
    """Each app has about `intensity` queries running at once."""

    kind = "constant"
    times = (*Arrivals.times, "offset", "buffer")

    offset: Time = 0.0
    buffer: Time = 0.0

    def expected_count(self, app: int, pool: Floats) -> float:
        return max(0.0, self.duration - app * self.offset) * self.intensity / (float(pool.mean()) + self.buffer)

    def draw(self, app: int, pool: Floats, stream: np.random.Generator) -> Draw:
        picks = _picks(stream, pool, 0)
        starts = np.array([app * self.offset])
        while starts[-1] < self.duration:
            picks = np.append(picks, _picks(stream, pool, int(self.expected_count(app, pool) * 1.05) + 8))
            starts = app * self.offset + np.append(0, np.cumsum(pool[picks] + self.buffer)) / self.intensity
        count = np.searchsorted(starts, self.duration)
        return starts[:count], picks[:count]


class Bursty(Arrivals):
    """Bursts of `intensity` queries."""

    kind = "bursty"
    times = (*Arrivals.times, "offset", "interval", "stagger")

    intensity: Annotated[float, Field(ge=1, le=1e9, multiple_of=1)]
    offset: Time = 0.0
    interval: Span | None = None
    stagger: Time = 0.0

    def expected_count(self, app: int, pool: Floats) -> int:
        # The rounding keeps a burst due exactly at the end from slipping in by floating-point error.
        bursts = math.ceil(round((self.duration - app * self.offset) / self._interval(pool), 9))
        return max(0, bursts) * int(self.intensity)

    def draw(self, app: int, pool: Floats, stream: np.random.Generator) -> Draw:
        count = self.expected_count(app, pool)
        burst, place = np.divmod(np.arange(count), int(self.intensity))
        return app * self.offset + burst * self._interval(pool) + place * self.stagger, _picks(stream, pool, count)

    def _interval(self, pool: Floats) -> float:
        """By default, long enough for every app to have a turn."""
        return self.interval or self.apps * (self.offset or float(pool.max()))


KINDS: dict[str, type[Arrivals]] = {kind.kind: kind for kind in (Random, Constant, Bursty)}


def _picks(stream: np.random.Generator, pool: Floats, count: int) -> NDArray[np.int64]:
    # Built on random() alone, which maps the bit stream most directly and so is the least likely to change.
    return (stream.random(count) * len(pool)).astype(np.int64)
