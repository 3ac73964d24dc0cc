"""The compiler's flags, which name two pipes instead of an event."""

from ascemu import lang


def set_flag(src: lang.PipeID, dst: lang.PipeID, event_id: int) -> None:
    lang.TQueSync(src, dst).set_flag(event_id)


def wait_flag(src: lang.PipeID, dst: lang.PipeID, event_id: int) -> None:
    lang.TQueSync(src, dst).wait_flag(event_id)
