"""Runs cases in child processes, so that one which crashes or hangs takes nothing else with it."""

import contextlib
import gc
import os
import signal
import subprocess
import sys
import threading
from multiprocessing.connection import Connection, Pipe
from typing import Final

from ascemu.tools.sweep import results
from ascemu.tools.sweep.grid import Case
from ascemu.tools.sweep.job import IN_WORKER, Runner, SweepJob
from ascemu.tools.sweep.results import Outcome

_START: Final = "import sys; from ascemu.tools.sweep.worker import serve; serve(int(sys.argv[1]))"


class Worker:
    """One child, which runs case after case until one of them ends it."""

    def __init__(self, job: SweepJob) -> None:
        self.job = job
        self._connection, theirs = Pipe()
        threads = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno())],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=threads | os.environ | {IN_WORKER: "1"},
                start_new_session=True,
            )
        self._ready = False

    def run(self, case: Case, timing_only: bool) -> Outcome:
        try:
            if not self._ready:  # starting up is not the case's time
                self._connection.send(self.job)
                self._ready = self._connection.recv()
            self._connection.send((case, timing_only))
            if self._connection.poll(self.job.timeout_seconds):
                outcome: Outcome = self._connection.recv()
                return outcome._replace(case=case)
        except (EOFError, OSError):
            status = self._process.wait()
            self.stop()
            cause = f"by {signal.Signals(-status).name}" if status < 0 else f"with status {status}"
            return Outcome(case, results.CRASHED, f"its process ended {cause}")
        self.stop()
        return Outcome(case, results.TIMEOUT, f"it was stopped after {self.job.timeout_seconds:g} seconds")

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def stop(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        assert self._process.stdin is not None
        self._process.stdin.close()


_lock: Final = threading.Lock()
_workers: Final[dict[str, list[Worker]]] = {}  # by sweep: all that it started
_idle: Final[dict[str, list[Worker]]] = {}


def evaluate(sweep_id: str, job: SweepJob, case: Case, timing_only: bool) -> Outcome:
    """Runs a case in an idle child. Local threads and Dask's tasks both call this, so their results are the same."""
    with _lock:
        idle = _idle.setdefault(sweep_id, [])
        if not idle:
            idle.append(Worker(job))
            _workers[sweep_id] = [*(other for other in _workers.get(sweep_id, ()) if other.alive), idle[0]]
        worker = idle.pop()
    outcome = worker.run(case, timing_only)
    if worker.alive:
        idle.append(worker)
    return outcome


def dismiss(sweep_id: str) -> None:
    """Ends every child of a sweep, busy or not."""
    with _lock:
        _idle.pop(sweep_id, None)
        for worker in _workers.pop(sweep_id, ()):
            worker.stop()


def serve(descriptor: int) -> None:
    """The child's side."""
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with_parent, args=(lifeline,), daemon=True).start()
    connection = Connection(descriptor)
    os.set_inheritable(descriptor, False)
    job: SweepJob = connection.recv()
    if os.path.isdir(job.folder):
        os.chdir(job.folder)
    sys.path += [folder for folder in job.search_path if folder not in sys.path]
    runner = Runner(job)
    gc.freeze()
    connection.send(True)
    while True:
        connection.send(runner.run(*connection.recv()))
        gc.collect()  # a device is a cycle, and holds its memory until it is collected


def _end_with_parent(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGKILL)
