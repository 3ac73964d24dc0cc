"""What the names of events and pipes mean on the device."""

from typing import Final

from ascemu.emulator.diagnostics.errors import Fault
from ascemu.emulator.hardware.architecture import EVENT_IDS, PIPE_NAMES, flag_key
from ascemu.lang.calling.expect import member, whole
from ascemu.lang.enums import HardEvent, PipeID

#: The key of id 0 of each event.
EVENTS: Final[dict[HardEvent, int]] = {
    event: flag_key(*map(PIPE_NAMES.index, event.name.split("_"))) for event in HardEvent if event is not HardEvent.MAX
}


def flag_of(call: str, event: HardEvent, event_id: int) -> int:
    """The key of a flag, which tells it from every other flag of the core."""
    if type(event) is not HardEvent:
        event = member(call, "event", event, HardEvent)
    if event not in EVENTS:
        raise Fault("bad-argument", f"{call} is given HardEvent.MAX, which is no event")
    return EVENTS[event] + checked_id(call, event_id)


def checked_id(call: str, event_id: int) -> int:
    if type(event_id) is not int:
        event_id = whole(call, "the event id", event_id)
    if not 0 <= event_id < EVENT_IDS:
        raise Fault("bad-argument", f"event ids are 0 to {EVENT_IDS - 1}, not {event_id}")
    return event_id


def pipe_of(pipe: int) -> int:
    name = PipeID(pipe).name.removeprefix("PIPE_")
    if name not in PIPE_NAMES:
        raise Fault("bad-argument", f"this chip has no PIPE_{name}")
    return PIPE_NAMES.index(name)
