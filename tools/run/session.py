"""Runs the user's code under the command's settings, and keeps a record of it."""

import argparse
from collections.abc import Callable

import attrs

from ascemu.emulator.diagnostics.errors import NotEmulated
from ascemu.emulator.hardware.chip import load_chip
from ascemu.host.base_device import BaseDevice
from ascemu.host.launch import Launch, LaunchLog
from ascemu.host.settings import Settings
from ascemu.tools.process import streams
from ascemu.tools.process.status import CLEAN, FAILED, INTERRUPTED, NOT_EMULATED
from ascemu.tools.record import Failure, RunRecord
from ascemu.tools.run.progress import ProgressBar
from ascemu.tools.run.questions import Questions
from ascemu.tools.run.recorder import RunRecorder
from ascemu.tools.views import summary


class Session:
    """The devices of one run, and how it has gone so far."""

    def __init__(self, chosen: Settings, options: argparse.Namespace) -> None:
        self._options = options
        self._recorder = RunRecorder()
        self._questions = Questions(options.why)
        self._progress = ProgressBar()
        self._failures: list[Failure] = []
        self.status = CLEAN
        self.remarks: list[str] = []
        self.settings = attrs.evolve(chosen, on_device=self._adopt, on_launch=self._add_launch)

    def watch(self, device: BaseDevice) -> None:
        """Records a device that was made under other settings."""
        self._recorder.add_device(device)
        device.state(LaunchLog).watchers.append(self._add_launch)

    def _add_launch(self, launch: Launch) -> None:
        self._recorder.add_launch(launch)
        self._questions.add_launch(launch)

    def _adopt(self, device: BaseDevice) -> None:
        self._recorder.add_device(device)
        if not self._options.quiet:
            self._progress.watch(device.machine)

    def attempt(self, action: Callable[[], object]) -> bool:
        """Runs the user's code, and reports how it ended. Returns whether it raised nothing."""
        try:
            self._exited(action())
        except SystemExit as error:
            self._exited(error.code)
        except BaseException as error:
            from ascemu.tools.views.tracebacks import describe

            self._progress.clear()
            if self.flush_output(error) or not isinstance(error, OSError):
                streams.tell(describe(error, self._options.full_traceback))
            self.ended_by(error)
        else:
            return True
        return False

    def flush_output(self, suspect: BaseException | None = None) -> bool:
        """Returns whether standard output took all that the program printed. If not, the run has failed."""
        if problem := streams.flush_output(suspect):
            self.status = max(self.status, FAILED)
            self.remarks.append(problem)
        return not problem

    def ended_by(self, error: BaseException) -> None:
        """Notes an exception that Python has reported."""
        from ascemu.tools.views.tracebacks import failure

        self._failures.append(failure(error))
        self.status = max(self.status, _status_of(error))

    def _exited(self, code: object) -> None:
        if code is None or code == 0:
            return
        self.status = max(self.status, FAILED)
        if isinstance(code, int):
            self.remarks.append(f"the program exited with status {code}")
        else:
            streams.tell(code)
            self._failures.append(Failure(str(code).strip().partition("\n")[0], str(code)))

    def finish(self) -> None:
        """Runs what the program left queued. Each failure that this turns up is reported once."""
        for device in self._recorder.devices:
            for _ in range(summary.MOST_FINDINGS):
                if self.status == INTERRUPTED or self.attempt(device.synchronize):
                    break

    def record(self, program: str) -> RunRecord:
        chip = self.settings.chip
        run = self._recorder.run(program, None if chip is None else load_chip(chip))
        return attrs.evolve(run, failures=self._failures, answers=self._questions.answers())


def _status_of(error: BaseException) -> int:
    if isinstance(error, KeyboardInterrupt):
        return INTERRUPTED
    return NOT_EMULATED if isinstance(error, NotEmulated) or isinstance(error.__cause__, NotEmulated) else FAILED
