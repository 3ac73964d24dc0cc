"""Streams and events."""

from typing import TYPE_CHECKING

import simpy

from ascemu.emulator.launch import Process
from ascemu.emulator.streams import TaskQueue

if TYPE_CHECKING:
    from ascemu.host.device import Device


class Event:
    def __init__(self) -> None:
        self.reached: simpy.Event | None = None


class Stream:
    """Runs its tasks in order. Streams share the device's cores."""

    def __init__(self, device: "Device") -> None:
        self.device = device
        self.tasks = TaskQueue(device.machine.env)

    def record(self, event: Event) -> None:
        reached = event.reached = self.device.machine.env.event()

        def task() -> Process:
            yield reached.succeed()

        self.tasks.enqueue(task)

    def wait(self, event: Event) -> None:
        reached = event.reached

        def task() -> Process:
            if reached is not None:
                yield reached

        self.tasks.enqueue(task)

    def query(self) -> bool:
        return self.tasks.idle()

    def synchronize(self) -> None:
        self.device.wait_until(self.tasks.idle)
