"""Ctrl-C, remembered: libraries wrap its exception in errors of their own, or swallow it."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_pressed = threading.Event()


@contextmanager
def interruptible() -> Iterator[None]:
    """Whatever error follows Ctrl-C in here leaves as a KeyboardInterrupt."""

    def press(*_: object) -> None:
        _pressed.set()
        raise KeyboardInterrupt

    before = signal.getsignal(signal.SIGINT)
    if before != signal.SIG_IGN:  # as it is for a command in the background
        signal.signal(signal.SIGINT, press)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)
        try:
            stop_if_interrupted()
        finally:
            _pressed.clear()


def stop_if_interrupted() -> None:
    if _pressed.is_set():
        raise KeyboardInterrupt
