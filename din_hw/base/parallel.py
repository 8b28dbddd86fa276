"""Independent tasks on this machine's cores or on a Dask cluster, through joblib."""

import logging
import signal
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from typing import TypeVar

import joblib

from din_hw.base import progress
from din_hw.base.errors import CheckError, InputError
from din_hw.base.option_names import on_command_line, spelt_as_flags

Task = TypeVar("Task")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class Workers:
    """`jobs` processes (default: one per core), or the cluster behind a Dask `scheduler`."""

    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.scheduler is not None:
            raise InputError("give --jobs or --scheduler, not both: a cluster has its own workers")
        if self.jobs is not None and self.jobs < 1 and self.jobs != -1:
            raise InputError(f"--jobs takes 1 or more, or -1 for every core; got {self.jobs}")

    def each(
        self, work: Callable[[Task], Result], tasks: Sequence[Task], description: str
    ) -> Iterator[tuple[int, Result]]:
        """Each task's index and result, as soon as it ends. Tasks must carry their own seeds."""
        try:
            with self._backend(len(tasks)) as scratch, warnings.catch_warnings():
                quietly = joblib.delayed(partial(_quietly, work, on_command_line.get(), scratch))
                calls = (quietly(index, task) for index, task in enumerate(tasks))
                warnings.filterwarnings("ignore", ".* tasks (which were|have been)")  # on Ctrl-C
                # Batches would hold finished results back, and mapped arrays are read-only.
                pool = joblib.Parallel(
                    return_as="generator_unordered", batch_size=1, max_nbytes=None
                )
                with closing(pool(calls)) as results:
                    yield from progress.track(results, description, len(tasks))
        except BrokenExecutor:
            raise CheckError("a worker died, perhaps for want of memory: lower --jobs") from None

    @contextmanager
    def _backend(self, tasks: int) -> Iterator[str | None]:
        """Yields a folder for local workers' temporary files: an interruption kills them."""
        if self.scheduler is not None:
            with _cluster(self.scheduler):
                yield None
            return
        # Each process takes about 200 MB, and past the cores they add no speed.
        jobs = min(joblib.effective_n_jobs(self.jobs or -1), tasks, 2 * joblib.cpu_count())
        with (
            tempfile.TemporaryDirectory(prefix="din-hw-") as scratch,
            joblib.parallel_config("loky", n_jobs=jobs, initializer=_leave_ctrl_c_to_the_parent),
        ):
            yield scratch if jobs > 1 else None


@contextmanager
def _cluster(address: str) -> Iterator[None]:
    try:
        from distributed import Client, KilledWorker
        from distributed.comm import CommClosedError
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'din-hw[dask]'") from None
    if not address.strip():
        raise InputError("--scheduler takes an address, such as tcp://127.0.0.1:8786")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            versions = set(client.run(version, "din-hw").values())
        except TimeoutError:
            raise InputError(f"the Dask scheduler at {address} has no workers") from None
        except PackageNotFoundError:
            versions = set()
        if versions != {version("din-hw")}:
            raise InputError(f"every worker of {address} needs din-hw {version('din-hw')}")
        try:
            with joblib.parallel_config("dask", n_jobs=-1):
                yield
        except (KilledWorker, CommClosedError) as error:
            raise CheckError(f"the cluster at {address} failed: {error}") from None


def _leave_ctrl_c_to_the_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _quietly(
    work: Callable[[Task], Result], as_flags: bool, scratch: str | None, index: int, task: Task
) -> tuple[int, Result]:
    """One task's advice and progress would bury the study's, and vary with the workers."""
    logging.disable(logging.WARNING)
    if scratch:
        tempfile.tempdir = scratch
    try:
        with progress.shown_by(progress.silent), spelt_as_flags(as_flags):
            return index, work(task)
    finally:
        logging.disable(logging.NOTSET)
