"""Gathers the record of a run while its program goes on."""

from weakref import WeakKeyDictionary

from ascemu.emulator.hardware.chip import Chip, load_chip
from ascemu.host import Launch
from ascemu.host.base_device import BaseDevice
from ascemu.tools.record import DeviceRecord, LaunchRecord, RunRecord


class RunRecorder:
    """Follows a program's devices without keeping alive those that the program has dropped."""

    def __init__(self) -> None:
        self._records: list[DeviceRecord] = []
        self._numbers: WeakKeyDictionary[BaseDevice, int] = WeakKeyDictionary()
        self._launches: list[Launch] = []

    @property
    def devices(self) -> list[BaseDevice]:
        return list(self._numbers)

    def add_device(self, device: BaseDevice) -> None:
        self._settle()
        self._numbers[device], findings = len(self._records), device.machine.findings
        self._records.append(
            DeviceRecord(
                chip=device.chip,
                launches=[],
                transfers=device.transfers,
                findings=findings.reported,
                suppressed=findings.suppressed,
            )
        )

    def add_launch(self, launch: Launch) -> None:
        self._launches.append(launch)

    def _settle(self) -> None:
        """Exchanges the launches that have ended for their records."""
        pending = []
        for launch in self._launches:
            if launch.run.started and (launch.run.done or launch.run.failed):
                number = self._numbers[launch.stream.device]
                self._records[number].launches.append(LaunchRecord.of(launch, number))
            else:
                pending.append(launch)
        self._launches = pending

    def run(self, program: str, chip: Chip | None = None) -> RunRecord:
        self._settle()
        for record in self._records:
            record.launches.sort(key=lambda launch: launch.number)
        used = [record for record in self._records if record.launches] or self._records
        return RunRecord(program=program, chip=used[0].chip if used else chip or load_chip(), devices=self._records)
