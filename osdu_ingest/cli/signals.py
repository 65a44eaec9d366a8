"""Makes Ctrl-C and SIGTERM stop the command at once."""

import os
import signal
import threading
import time

_NUDGE_SECONDS = 0.1


def interrupt_on_signals() -> None:
    """From here on, both raise KeyboardInterrupt in the calling thread, which must be the main one."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if os.name != "posix":
        return
    # Python misses a signal that comes just as this thread begins to wait for another, until that wait ends.
    # Any further signal ends it, so a harmless one follows.
    signal.signal(signal.SIGURG, lambda *_: None)
    arrivals, notices = os.pipe()
    os.set_blocking(notices, False)
    signal.set_wakeup_fd(notices, warn_on_full_buffer=False)
    threading.Thread(target=_nudge, args=(threading.get_ident(), arrivals), daemon=True).start()


def _nudge(thread: int, arrivals: int) -> None:
    # Each nudge arrives as a signal too, so they go on until the process ends.
    while os.read(arrivals, 64):
        time.sleep(_NUDGE_SECONDS)
        signal.pthread_kill(thread, signal.SIGURG)
