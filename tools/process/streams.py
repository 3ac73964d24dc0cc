"""Standard output and error, which may be closed, full, or without a reader."""

import os
import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final, TextIO

_DESCRIPTORS: Final = {"stdin": 0, "stdout": 1, "stderr": 2}


def mend() -> None:
    """Opens those that are closed, so that they can be used and no file of ours takes their descriptors."""
    for name, descriptor in _DESCRIPTORS.items():
        if _is_closed(getattr(sys, name)):
            try:
                os.fstat(descriptor)
            except OSError:
                _discard(descriptor)
            mode = "w" if descriptor else "r"
            setattr(sys, name, os.fdopen(descriptor, mode, buffering=1, errors="backslashreplace", closefd=False))


def _is_closed(stream: TextIO | None) -> bool:
    try:
        return stream is None or getattr(stream, "closed", False)
    except ValueError:  # the program has detached it
        return True


def _discard(descriptor: int) -> None:
    null = os.open(os.devnull, os.O_RDWR)
    if null == descriptor:
        os.set_inheritable(null, True)
    else:
        os.dup2(null, descriptor)
        os.close(null)


def _give_up(stream: TextIO) -> None:
    """What is still in its buffer would fail again when Python exits."""
    _discard(stream.fileno())
    stream.flush()


@contextmanager
def telling() -> Iterator[None]:
    """For writing to standard error. If that fails there is nowhere to say so, and the run goes on to its verdict."""
    mend()
    try:
        yield
        sys.stderr.flush()
    except OSError:
        _give_up(sys.stderr)


def tell(text: object) -> None:
    with telling():
        print(text, file=sys.stderr)


def flush_output(suspect: BaseException | None = None) -> str | None:
    """Says what is wrong with standard output, if anything. `suspect` is an error that it may have caused."""
    mend()
    try:
        sys.stdout.flush()
        if isinstance(suspect, BrokenPipeError) and _has_no_reader():
            raise suspect
    except OSError as error:
        _give_up(sys.stdout)
        return f"standard output could not be written: {error.strerror}"
    return None


def _has_no_reader() -> bool:
    poll = select.poll()
    poll.register(_DESCRIPTORS["stdout"], 0)  # errors are reported unasked
    return bool(poll.poll(0))
