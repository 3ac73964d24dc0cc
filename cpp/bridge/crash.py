"""Puts into words how a child ended badly."""

import signal

EXITED, STUCK, UNLAUNCHED, CIRCLING = -1, -2, -3, -4
_SIGNALS: dict[int, str] = {
    signal.SIGSEGV: "used a bad pointer, {detail:#x}, or ran out of stack (SIGSEGV)",
    signal.SIGBUS: "used a bad pointer, {detail:#x} (SIGBUS)",
    signal.SIGFPE: "divided an integer by zero (SIGFPE)",
    signal.SIGABRT: "aborted (SIGABRT)",
}
_CAUSES = {
    EXITED: "called exit({detail}), which a kernel cannot do",
    STUCK: "ran for {detail} s without an instruction or an access, so it was taken for an endless loop. A loop that "
    "waits for another core needs a volatile pointer. If the loop is meant to be this long, raise --patience",
    CIRCLING: "made call after call without coming to any new address in GM, so it was taken for an endless loop. "
    "If the loop is meant to be this long, raise --patience",
    UNLAUNCHED: "called this kernel like a function; launch it with <<<block_dim, nullptr, stream>>>",
}


def describe(cause: int, detail: int) -> str:
    """What the child did, as the rest of a sentence."""
    text = {**_SIGNALS, **_CAUSES}.get(cause) or f"was stopped by {signal.Signals(cause).name}"
    return text.format(detail=detail % (1 << 64) if cause > 0 else detail)
