"""What the search and the timing need from a peer."""

from collections.abc import Iterator
from typing import Protocol, runtime_checkable

from .models import Factors


class Setup(Protocol):
    """One peer with one choice of algorithm and start, bound to one problem's data."""

    @property
    def name(self) -> str: ...

    def run(self, seed: int, iterations: int) -> tuple[float, Factors]:
        """The seconds that exactly this many iterations take, start included, and their result."""


@runtime_checkable
class Traceable(Protocol):
    """A setup that can be resumed, so that one run shows the error after every iteration."""

    def errors(self, seed: int) -> Iterator[float]: ...
