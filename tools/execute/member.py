"""A Python program's part in `ascemu exec`. The command names `join` as the provider of its settings."""

import atexit
import os
import sys

from ascemu.host import settings
from ascemu.host.base_device import BaseDevice
from ascemu.tools.execute import gathering
from ascemu.tools.process import interrupts
from ascemu.tools.run import choices
from ascemu.tools.run.session import Session


class _Member:
    """Records this program's devices, and leaves the record in the gathering when the program exits."""

    def __init__(self) -> None:
        options = gathering.options()
        self.settings = choices.settings_of(options)
        self.settings.collect = "_pytest" not in sys.modules  # There an error fails its test as well.
        self._session = Session(self.settings, options)
        self._place: gathering.Membership | None = None
        self._program = " ".join([os.path.basename(sys.executable), *sys.argv[:1]])

    def watch(self, device: BaseDevice) -> None:
        if os.getpid() != self.settings.process or not (folder := gathering.current()):
            return
        if self._place is None:
            self._place = gathering.Membership(folder, os.getpid(), self._program)
            atexit.register(self._leave)
            interrupts.catch_sigterm()
        self._session.watch(device)

    def _leave(self) -> None:
        if self._place and os.getpid() == self.settings.process:
            if isinstance(ending := getattr(sys, "last_value", None), BaseException):
                self._session.ended_by(ending)
            self._session.finish()
            with interrupts.held() as hold:
                self._place.leave(self._session.record(self._program), hold.status(self._session.status))


def join() -> settings.Settings:
    if not gathering.current():
        return settings.Settings()
    member = _Member()
    settings.watchers.append(member.watch)
    return member.settings
