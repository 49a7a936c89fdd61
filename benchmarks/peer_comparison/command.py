"""Runs the btd command on a problem."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np

from .models import Array, Factors
from .problems import Problem


class CommandError(Exception):
    """btd ended with an error."""


class Command:
    """`btd factorize` with nonnegative factors and otherwise default settings."""

    def __init__(self, btd: Path, problem: Problem, data: Array, scratch: Path) -> None:
        data_file = scratch / "data.npy"
        np.save(data_file, data)
        self._out = scratch / "fit"
        self._modes = 1 if problem.model == "tucker1" else data.ndim
        self._has_core = problem.model != "cp"
        self._words = [
            *(str(btd), "factorize", str(data_file), "--model", problem.model),
            *("--rank", ",".join(map(str, problem.rank)), "--constraint", "nonnegative"),
            *("--no-report", "--out", str(self._out)),
        ]

    def run(self, seed: int, target: float | None = None) -> tuple[float, Factors]:
        """The library call's seconds and the factors written. With no target, btd stops itself."""
        shutil.rmtree(self._out, ignore_errors=True)
        words = [*self._words, "--seed", str(seed)]
        if target is not None:
            words += ["--target-error", repr(target)]
        result = subprocess.run(words, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            raise CommandError(result.stderr.strip() or f"btd ended with {result.returncode}")
        summary = json.loads((self._out / "summary.json").read_text())
        matrices = [np.load(self._out / f"mode{mode}.npy") for mode in range(self._modes)]
        core = np.load(self._out / "core.npy") if self._has_core else None
        return summary["solve_seconds"], Factors(matrices, core)
