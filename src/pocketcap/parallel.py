"""Work on several photos side by side, in order and in bounded memory."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from pocketcap.errors import PocketcapError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Search holds the interpreter's lock for part of each photo, so more threads than this only add memory.
_MOST_BY_DEFAULT = 8


def thread_count(asked: int | None, processes: int = 1) -> int:
    """For one of so many `processes` on this machine."""
    if asked is None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min((cores or 1) // processes or 1, _MOST_BY_DEFAULT)
    if asked < 1:
        raise PocketcapError(f"threads must be 1 or more, not {asked}.")
    return asked


def in_order(work: Callable[[Item], Result], items: Iterable[Item], threads: int) -> Iterator[Result]:
    """Like `map`. Unlike `Executor.map`, it reads only a few items ahead, so `items` may be endless."""
    if threads == 1:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(threads)
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            while waiting and (len(waiting) >= 2 * threads or waiting[0].done()):
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
