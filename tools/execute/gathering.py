"""The folder through which a command's programs get its options, and hand back their records.

Each program holds a lock on a file of its own, and writes its record beside that when it ends.
"""

import argparse
import fcntl
import json
import os
import shutil
import tempfile
import time
from pathlib import Path

import attrs

from ascemu.emulator.hardware.chip import DEFAULT_CHIP, load_chip
from ascemu.host import settings
from ascemu.tools.execute import records
from ascemu.tools.process import streams
from ascemu.tools.process.status import CLEAN, FAILED
from ascemu.tools.record import Answer, DeviceRecord, Failure, RunRecord
from ascemu.tools.run import choices, questions

_PATIENCE_SECONDS = 10


def current() -> Path | None:
    """The folder of the command that this process is part of, unless that has ended."""
    folder = os.environ.get(settings.GATHERING)
    return Path(folder) if folder and os.path.isdir(folder) else None


def options() -> argparse.Namespace:
    """That command's options, or the default ones."""
    folder, chosen = current(), choices.defaults()
    vars(chosen).update(json.loads((folder / "options.json").read_text()) if folder else {})
    return chosen


class Membership:
    """One program's place in a gathering. `pid` is that of the user's process."""

    def __init__(self, folder: Path, pid: int, program: str) -> None:
        self._path = folder / f"{time.monotonic_ns():020}-{pid}.lock"
        self._lock = self._path.open("wb", buffering=0)
        fcntl.lockf(self._lock, fcntl.LOCK_EX)
        self._lock.write(os.fsencode(program))

    def leave(self, run: RunRecord, status: int) -> None:
        with self._lock:
            if self._path.exists():  # A program may outlast its command.
                draft = self._path.with_suffix(".part")
                try:
                    records.write(draft, run, status)
                    draft.rename(self._path.with_suffix(".record"))
                except OSError as error:
                    draft.unlink(missing_ok=True)
                    streams.tell(f"ascemu: this program's record could not be put in {draft.parent}: {error.strerror}")


class Gathering:
    """The command's side: it makes the folder, and merges the records that the programs leave there."""

    def __init__(self, chosen: argparse.Namespace) -> None:
        self._chip = chosen.chip and (os.path.abspath(chosen.chip) if os.path.isfile(chosen.chip) else chosen.chip)
        self._outer = current()
        self._folder = Path(tempfile.mkdtemp(prefix="ascemu-"))
        (self._folder / "options.json").write_text(json.dumps({**vars(chosen), "chip": self._chip}))
        self.variables = {settings.GATHERING: str(self._folder), settings.PROVIDER: "ascemu.tools.execute.member:join"}

    def __enter__(self) -> "Gathering":
        return self

    def __exit__(self, *_: object) -> None:
        """An outer command's verdict covers these programs too."""
        for path in self._folder.iterdir() if self._outer else ():
            if path.name != "options.json" and self._outer:
                shutil.move(path, self._outer / path.name)
        shutil.rmtree(self._folder, ignore_errors=True)

    def wait_for_records(self) -> None:
        """A shell that is told to stop does not wait for its programs, which need a moment to report."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        for path in self._folder.glob("*.lock"):
            while _is_running(path.stem.partition("-")[2]) and not path.with_suffix(".record").exists():
                if time.monotonic() > deadline and not path.with_suffix(".part").exists():
                    break
                time.sleep(0.05)

    @property
    def has_refusal(self) -> bool:
        return (self._folder / "refusal").exists()

    def merged(self, command: str) -> tuple[RunRecord, int, list[str]]:
        """The programs as one run, in the order in which they began; the gravest status; and remarks."""
        devices: list[DeviceRecord] = []
        failures: list[Failure] = []
        answers: dict[str, Answer] = {}
        status, remarks = CLEAN, []
        for path in sorted(self._folder.glob("*.lock")):
            record = path.with_suffix(".record")
            is_running = _is_running(path.stem.partition("-")[2])
            with path.open("rb") as lock:
                if not is_running and not record.exists():  # Its server may still be writing.
                    fcntl.lockf(lock, fcntl.LOCK_SH)
                program = os.fsdecode(lock.read())
            if not record.exists():
                why = "is still running" if is_running else "was ended before it could report"
                remarks.append(f"{program} {why}, so its launches and findings are left out")
                status = max(status, FAILED)
                continue
            own, ending = records.read(record)
            failures += own.failures
            answers = questions.merged(answers, own.answers)
            status = max(status, ending)
            for device in own.devices:
                launches = [attrs.evolve(launch, device=len(devices)) for launch in device.launches]
                devices.append(attrs.evolve(device, launches=launches))
        used = [device for device in devices if device.launches] or devices
        chip = used[0].chip if used else load_chip(self._chip or DEFAULT_CHIP)
        return (
            RunRecord(program=command, chip=chip, devices=devices, failures=failures, answers=answers),
            status,
            remarks,
        )


def _is_running(pid: str) -> bool:
    try:
        return bool(Path("/proc", pid, "cmdline").read_bytes())  # A zombie has none.
    except OSError:
        return False
