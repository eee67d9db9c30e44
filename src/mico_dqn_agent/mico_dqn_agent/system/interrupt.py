"""Lets work stop at a safe point."""

import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

INTERRUPTED = 130  # the exit status after Ctrl-C
RETRY_SECONDS = 0.02
# A KeyboardInterrupt inside these aborts the process, or comes out as another error, or is printed and ignored.
FRAGILE = ("importlib._bootstrap", "llvmlite")


@contextmanager
def prompt_interrupt() -> Iterator[None]:
    """Within the block, Ctrl-C raises KeyboardInterrupt as soon as no import or compiler is in the way."""
    if signal.getsignal(signal.SIGINT) != signal.default_int_handler:  # as in a background job, which ignores it
        yield
        return
    thread = threading.get_ident()
    pressed = threading.Event()
    print_unraisable = sys.unraisablehook
    retries: list[threading.Timer] = []

    def retry() -> None:
        retries.append(threading.Timer(RETRY_SECONDS, signal.pthread_kill, (thread, signal.SIGINT)))
        retries[-1].start()

    def handle(_: int, frame: FrameType | None) -> None:
        pressed.set()
        if not any(
            caller.f_globals.get("__name__", "").startswith(FRAGILE) for caller, _ in traceback.walk_stack(frame)
        ):
            raise KeyboardInterrupt
        retry()

    def retry_if_ignored(ignored: sys.UnraisableHookArgs) -> None:
        """As it is in a `__del__` or a callback from C."""
        if ignored.exc_type is KeyboardInterrupt:
            retry()
        else:
            print_unraisable(ignored)

    signal.signal(signal.SIGINT, handle)
    sys.unraisablehook = retry_if_ignored
    try:
        yield
    except Exception:
        if pressed.is_set():  # a library wrapped it
            raise KeyboardInterrupt from None
        raise
    finally:
        for timer in retries:
            timer.cancel()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.unraisablehook = print_unraisable


@contextmanager
def deferred_interrupt() -> Iterator[threading.Event]:
    """Within the block, Ctrl-C, SIGTERM and a closed terminal only set the event."""
    event = threading.Event()
    wanted = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # respect nohup
        wanted.append(signal.SIGHUP)
    previous = {number: signal.signal(number, lambda *_: event.set()) for number in wanted}
    try:
        yield event
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
