"""What the slow searches found about a problem, kept so that a repeat run only has to time."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path

from .problems import Problem
from .search import Winner


@dataclass
class Findings:
    lowest_error: float = math.inf
    long_runs: list[str] = field(default_factory=list)
    """The solvers whose long runs went into lowest_error."""
    searched: bool = False
    winner: Winner | None = None

    @property
    def target(self) -> float:
        return 1.01 * self.lowest_error

    def observe(self, error: float) -> None:
        """Lowers the target, unless by so little that a new search would not be worth its time."""
        if error < (1 - 1e-4) * self.lowest_error:
            self.lowest_error, self.searched, self.winner = error, False, None


class FindingsCache:
    """A JSON file for each problem. Other data, hardware or peer versions get another file."""

    def __init__(self, folder: Path, environment: str) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._environment = environment

    def load(self, problem: Problem) -> Findings:
        if not self._file(problem).exists():
            return Findings()
        fields = json.loads(self._file(problem).read_text())
        winner = fields.pop("winner")
        return Findings(**fields, winner=Winner(**winner) if winner else None)

    def save(self, problem: Problem, findings: Findings) -> None:
        self._file(problem).write_text(json.dumps(asdict(findings), indent=2))

    def forget(self, problem: Problem) -> None:
        self._file(problem).unlink(missing_ok=True)

    def _file(self, problem: Problem) -> Path:
        identity = repr((problem.model, problem.rank, problem.dataset, self._environment))
        digest = hashlib.sha256(identity.encode()).hexdigest()[:12]
        return self._folder / f"{problem.name}-{digest}.json"
