"""What a run says about itself: its stages, their times, and notes for the user."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager

log = logging.getLogger("samewise")
"""INFO records are progress, shown on a terminal only. WARNING records are notes, always shown."""


@contextmanager
def stage(name: str, seconds: dict[str, float]) -> Iterator[None]:
    """Announce a stage, and add its duration to `seconds`."""
    log.info(name)
    start = time.perf_counter()
    yield
    seconds[name] = round(seconds.get(name, 0.0) + time.perf_counter() - start, 3)
