"""How long a search runs. Work is counted, never timed, so every machine gives the same model."""

from dataclasses import dataclass

from din_hw.data.samples import Samples

_USUAL_LUTS = 1024  # each half as many again adds the usual teacher rows and the usual work
_USUAL_WORK = 18.0
_SHARE_PER_CLASS = 0.004  # of that work, at least: with less, a small table can lose a class
_USUAL_VALUES = 5_000_000  # in a table; a larger one has more to teach
_MOST_WORK = 600.0
_USUAL_ROWS = 240_000
_USUAL_TEACHER_VALUES = 100_000_000  # a wide table gets fewer rows
_MOST_ROWS = 1_000_000


@dataclass(frozen=True)
class Effort:
    work_factor: float
    row_factor: float
    is_thorough: bool
    """Whether teachers are compared, and a trial is synthesised to correct the estimate."""

    def teacher_rows(self, samples: Samples, budget: int) -> int:
        (rows, fields), size = samples.codes.shape, _size(budget)
        most = min(_USUAL_ROWS, size * _USUAL_TEACHER_VALUES / fields) * size
        usual = min(most, _MOST_ROWS, rows * max(16, rows))
        return max(rows, int(usual * self.row_factor))

    def work(self, samples: Samples, budget: int) -> float:
        """Small tables have little to teach, and neither do long ones of a few different rows."""
        size = _size(min(budget, len(samples) // 4))
        rows = 4 * len({row.tobytes() for row in samples.codes[:: len(samples) // 10_000 + 1]})
        share = min(1, min(rows, len(samples)) / 700) ** 2
        share = max(share, _SHARE_PER_CLASS * min(len(samples.classes) - 2, 20))
        size *= max(1, samples.codes.size / _USUAL_VALUES) ** 0.5 if size > 1 else 1
        return self.work_factor * min(_MOST_WORK, _USUAL_WORK * share * size)


def _size(luts: int) -> float:
    return max(1, 2 * luts / _USUAL_LUTS - 1)


EFFORTS = {
    "quick": Effort(0.03, 0.12, is_thorough=False),
    "normal": Effort(1, 1, is_thorough=True),
    "high": Effort(5, 2, is_thorough=True),
}
