"""The search decides how fairly the peers are treated, so it is checked on known answers."""

import itertools
import math
import unittest
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .models import Factors
from .search import Winner, fastest_setup

DATA = np.ones((1, 1))
TARGET = 0.1


@dataclass
class Scripted:
    """Meets the target after a set number of iterations for each seed, at a set cost."""

    name: str
    needs: dict[int, float]
    start_seconds: float = 0.0
    iteration_seconds: float = 0.01
    sign: int = 1
    longest_run: float = 0.0

    def error(self, seed: int, iterations: int) -> float:
        return TARGET / 2 if iterations >= self.needs[seed] else 2 * TARGET

    def run(self, seed: int, iterations: int) -> tuple[float, Factors]:
        seconds = self.start_seconds + iterations * self.iteration_seconds
        self.longest_run = max(self.longest_run, seconds)
        fit = DATA * (1 - self.error(seed, iterations))
        return seconds, Factors([self.sign * DATA], self.sign * fit)


class ScriptedWithTrace(Scripted):
    def errors(self, seed: int) -> Iterator[float]:
        return (self.error(seed, iterations) for iterations in itertools.count(1))


class FastestSetupTest(unittest.TestCase):
    def test_finds_the_exact_iterations_with_and_without_a_trace(self) -> None:
        for kind in (Scripted, ScriptedWithTrace):
            winner = fastest_setup([kind("only", {1: 37, 2: 1, 3: 41})], DATA, TARGET)
            self.assertEqual(winner, Winner("only", [37, 1, 41]))

    def test_ranks_by_median_time_with_the_start_included(self) -> None:
        setups = [
            Scripted("lucky once", {1: 2, 2: 90, 3: 90}),
            ScriptedWithTrace("costly start", {1: 5, 2: 5, 3: 5}, start_seconds=0.5),
            ScriptedWithTrace("stuck once", {1: math.inf, 2: 30, 3: 40}),
        ]
        self.assertEqual(fastest_setup(setups, DATA, TARGET), Winner("stuck once", [None, 30, 40]))

    def test_drops_a_slow_setup_early(self) -> None:
        slow = Scripted("slow", {1: 5000, 2: 5000, 3: 5000})
        fastest_setup([slow, Scripted("fast", {1: 20, 2: 20, 3: 20})], DATA, TARGET)
        self.assertLess(slow.longest_run, 0.4)

    def test_has_no_winner_when_each_setup_is_stuck_or_infeasible(self) -> None:
        stuck = Scripted("stuck", {1: 3, 2: math.inf, 3: math.inf})
        negative = Scripted("negative", {1: 1, 2: 1, 3: 1}, sign=-1)
        self.assertIsNone(fastest_setup([stuck, negative], DATA, TARGET))
