"""Puts into words how a child ended badly."""

import signal

from ascemu.emulator.checks import loops

EXITED, STUCK, UNLAUNCHED = -1, -2, -3
_SIGNALS: dict[int, str] = {
    signal.SIGSEGV: "used a bad pointer, {detail:#x}, or ran out of stack (SIGSEGV)",
    signal.SIGBUS: "used a bad pointer, {detail:#x} (SIGBUS)",
    signal.SIGFPE: "divided an integer by zero (SIGFPE)",
    signal.SIGABRT: "aborted (SIGABRT)",
}
_CAUSES = {
    EXITED: "called exit({detail}), which a kernel cannot do",
    UNLAUNCHED: "called this kernel like a function; launch it with <<<block_dim, nullptr, stream>>>",
}


def describe(cause: int, detail: int) -> str:
    """What the child did, as the rest of a sentence."""
    if cause == STUCK:
        return loops.verdict_on_silence(detail)
    text = {**_SIGNALS, **_CAUSES}.get(cause) or f"was stopped by {signal.Signals(cause).name}"
    return text.format(detail=detail % (1 << 64) if cause > 0 else detail)
