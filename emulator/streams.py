"""Streams: queues of tasks that run in order, as simulated time reaches them."""

from collections import deque
from collections.abc import Callable

import simpy

from ascemu.emulator.launch import Process


class TaskQueue:
    def __init__(self, env: simpy.Environment) -> None:
        self._env = env
        self._tasks: deque[Callable[[], Process]] = deque()

    def idle(self) -> bool:
        return not self._tasks

    def enqueue(self, task: Callable[[], Process]) -> None:
        self._tasks.append(task)
        if len(self._tasks) == 1:
            self._env.process(self._work())

    def _work(self) -> Process:
        while self._tasks:
            yield from self._tasks[0]()
            self._tasks.popleft()
