"""The emulator for one program that a project has built. The program starts it, with their socket as descriptor 3."""

import os
import signal
import socket
from collections.abc import Sequence
from contextlib import suppress

from ascemu import host
from ascemu.cpp.bridge.channel import RESUME, Channel, Gone
from ascemu.cpp.bridge.process import Ended
from ascemu.cpp.errors import CppError
from ascemu.cpp.toolkit.guest import Guest, LoadedFiles
from ascemu.emulator.hardware.chip import DEFAULT_CHIP
from ascemu.host import settings
from ascemu.tools.execute import gathering
from ascemu.tools.process import interrupts, streams
from ascemu.tools.process.status import CLEAN
from ascemu.tools.run import choices, conclusion
from ascemu.tools.run.session import Session
from ascemu.tools.text import printable_lines


class _Server:
    """`own_status` is the one with which the program is exiting, once it is."""

    def __init__(self, pid: int) -> None:
        self.pid, self.loaded = pid, LoadedFiles(pid)
        self.socket = socket.socket(fileno=3)
        self.socket.set_inheritable(False)
        self.guest: Guest | None = None
        self.own_status: int | None = None

    def serve(self) -> int:
        patience = 0 if self.loaded.is_debugged else settings.active().patience()
        try:
            device = settings.active().default_device = host.Device(self.loaded.chip() or DEFAULT_CHIP)
            channel = Channel(self.socket, self.pid, device.machine.arena, patience)
            self.guest = guest = Guest(channel, self.loaded, device, patience_seconds=patience)
            with device.turns:
                with suppress(Ended):  # as by _exit
                    (self.own_status,) = guest.start()
                guest.has_ended = True
                guest.finish()
        except CppError as error:
            raise SystemExit(printable_lines(str(error))) from None
        finally:
            if self.guest:
                self.guest.close()
        return CLEAN

    def dismiss(self, status: int) -> None:
        """Lets the program end as it meant to, unless that would hide a failure."""
        if self.guest and self.own_status is not None and (self.own_status or not status):
            try:
                self.guest.child.run(RESUME, 0, 0, 0, ())
            except Gone:
                return
        if self.guest:
            self.guest.child.quit(status)


def main(arguments: Sequence[str]) -> int:
    os.environ.pop(settings.PROVIDER, None)
    server, options = _Server(int(arguments[0])), gathering.options()
    signal.signal(signal.SIGINT, signal.SIG_IGN if server.loaded.is_debugged else signal.default_int_handler)
    interrupts.catch_sigterm()
    program, folder = server.loaded.command, gathering.current()
    place = folder and gathering.Membership(folder, server.pid, program)
    options.quiet |= not place
    session = Session(choices.settings_of(options), options)
    with settings.applied(session.settings):
        session.attempt(server.serve)
        session.finish()
    with interrupts.held():
        if problem := streams.flush_output():
            streams.tell(f"ascemu: {problem}")
        run, status = session.record(program), session.status
        if place:  # The command has the verdict, and its script goes on as it would after a run on a card.
            place.leave(run, status)
        else:
            status = conclusion.conclude(run, options, {}, status, [])
    server.dismiss(status)
    return status
