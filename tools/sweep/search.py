"""Spreads cases over the local cores or a Dask cluster, and gathers their outcomes."""

import importlib.util
import itertools
import os
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from typing import Any, Final

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from ascemu.emulator.diagnostics.errors import UsageError
from ascemu.host.settings import check_fresh_memory
from ascemu.tools.process import interrupts
from ascemu.tools.sweep import results, worker
from ascemu.tools.sweep.grid import CHIP, Grid, Point
from ascemu.tools.sweep.job import IN_WORKER, PortableFunction, SweepJob, named_by
from ascemu.tools.sweep.journal import Journal
from ascemu.tools.sweep.results import Interrupted, Outcome, Results
from ascemu.tools.sweep.tolerances import Tolerance, Tolerances

_IN_FLIGHT: Final = 1024

UserFunction = Callable[..., Any]


class Search:
    """The cases of one grid that have been run so far. It takes the options of `sweep`."""

    def __init__(
        self,
        run: UserFunction,
        reference: UserFunction | None,
        grid: Mapping[str, Any],
        *,
        inputs: UserFunction | None = None,
        rtol: Tolerance = None,
        atol: Tolerance = None,
        timeout_seconds: float = 300,
        workers: int | None = None,
        scheduler: str | None = None,
        csv: str | os.PathLike[str] | None = None,
        resume: bool = False,
        fresh_memory: str | None = None,
    ) -> None:
        if os.environ.get(IN_WORKER):
            raise UsageError(
                'a worker loads this file and would sweep again: put the call under `if __name__ == "__main__"`'
            )
        if not 0 < timeout_seconds <= 1e6 or (workers is not None and workers < 1):
            raise UsageError("the timeout (at most a million seconds) and workers must be above 0")
        if resume and csv is None:
            raise UsageError("resuming needs the CSV file of the earlier sweep")
        if workers is not None and scheduler is not None:
            raise UsageError("a Dask cluster has its own workers: give a number of workers or a scheduler, not both")
        self.grid = Grid(grid)
        given = [function for function in (run, reference, inputs) if function is not None]
        used = {CHIP, *(name for function in given for name in named_by(function, self.grid.axes))}
        if unused := [name for name in self.grid.axes if name not in used]:
            raise UsageError(f"no function takes the parameter {', '.join(unused)}")
        if fresh_memory is not None:
            check_fresh_memory(fresh_memory)
        others = (function and PortableFunction.of(function) for function in (reference, inputs))
        self._job = SweepJob(
            PortableFunction.of(run),
            next(others),
            next(others),
            Tolerances(rtol, atol),
            timeout_seconds,
            os.getcwd(),
            (*sys.path,),
            fresh_memory,
        )
        self._id = uuid.uuid4().hex
        self._workers = workers or len(getattr(os, "sched_getaffinity", lambda _: range(os.cpu_count() or 1))(0))
        self._scheduler = scheduler
        sources = [function.path for function in (self._job.run, self._job.reference, self._job.inputs) if function]
        chips = [os.fspath(chip) for chip in self.grid.axes.get(CHIP, ()) if isinstance(chip, str | os.PathLike)]
        self._sheet = Journal(csv, self.grid, [*filter(None, sources), *chips], resume)
        self._progress = Progress(
            *Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True), transient=True,
            disable=not sys.stderr.isatty(),
        )  # fmt: skip
        self.outcomes: dict[Point, Outcome] = {}
        self._resumed: set[Point] = set()

    @contextmanager
    def running(self, order: Callable[[Point], Any]) -> Iterator[Results]:
        """Within this, `evaluate` works. On leaving, the results and the CSV hold the outcomes in `order`."""
        ordered = Results()
        with ExitStack() as stack:
            self._executor = self._local(stack) if self._scheduler is None else self._cluster(stack, self._scheduler)
            self._sheet.begin()
            stack.enter_context(self._progress)
            try:
                yield ordered
            except KeyboardInterrupt:
                raise Interrupted(ordered) from None
            finally:
                with interrupts.held():
                    points = sorted(self.outcomes, key=order)
                    ordered += [self.outcomes[point] for point in points]
                    ordered.resumed = len(self._resumed)
                    self._sheet.rewrite(points)

    def _local(self, stack: ExitStack) -> Executor:
        pool = ThreadPoolExecutor(self._workers)
        stack.callback(worker.dismiss, self._id)
        stack.callback(pool.shutdown)
        stack.callback(worker.dismiss, self._id)  # first, so that no thread goes on waiting for its case
        stack.callback(pool.shutdown, wait=False, cancel_futures=True)
        return pool

    def _cluster(self, stack: ExitStack, address: str) -> Executor:
        if importlib.util.find_spec("distributed") is None:
            raise UsageError("using a cluster needs Dask: install ascemu's `dask` extra")
        distributed = importlib.import_module("distributed")
        try:
            client = stack.enter_context(distributed.Client(address, timeout=10, set_as_default=False))
        except (OSError, ValueError) as error:
            raise UsageError(f"no Dask scheduler answers at {address}: {error}") from None
        executor: Executor = client.get_executor(pure=False)
        stack.callback(client.run, worker.dismiss, self._id, on_error="ignore")
        stack.callback(executor.shutdown, wait=False)
        return executor

    def evaluate(self, points: Iterable[Point], count: int, label: str, timing_only: bool = False) -> None:
        """Runs cases, a bounded number at a time, apart from those that an earlier search has settled."""
        bar = self._progress.add_task(label, total=count)
        if self._sheet.has_earlier:
            points = [point for point in points if not self._recall(point, timing_only)]
            self._progress.advance(bar, count - len(points))
        points = iter(points)
        pending: dict[Future[Outcome], Point] = {}
        while True:
            for point in itertools.islice(points, _IN_FLIGHT - len(pending)):
                case = self.grid.case(point)
                pending[self._executor.submit(worker.evaluate, self._id, self._job, case, timing_only)] = point
            if not pending:
                break
            for future in wait(pending, return_when=FIRST_COMPLETED).done:
                point, error = pending.pop(future), future.exception()
                lost = Outcome(self.grid.case(point), results.CRASHED, f"{type(error).__name__}: {error}")
                self.outcomes[point] = lost if error else future.result()
                self._resumed.discard(point)
                self._sheet.add(point, self.outcomes[point], timing_only)
                self._progress.advance(bar)
        self._progress.remove_task(bar)

    def _recall(self, point: Point, timing_only: bool) -> bool:
        if outcome := self._sheet.settled(point, timing_only):
            self.outcomes[point] = outcome
            self._resumed.add(point)
        return outcome is not None


def sweep(run: UserFunction, reference: UserFunction | None, grid: Mapping[str, Any], **options: Any) -> Results:
    """Runs every case of a grid and compares what `run` returns with what `reference` does.

    Each function is given the arrays that `inputs` returns, then the parameters that it names; `chip` chooses the
    device. The other options are `rtol`, `atol`, `timeout_seconds`, `workers`, `scheduler`, `csv`, `resume` and
    `fresh_memory`.
    """
    search = Search(run, reference, grid, **options)
    with search.running(order=tuple) as outcomes:
        search.evaluate(search.grid.points(), len(search.grid), "cases")
    return outcomes
