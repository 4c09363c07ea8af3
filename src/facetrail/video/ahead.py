"""Decoding ahead of the work on frames: in the background, or in bursts where there is only one core."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from contextvars import copy_context
from operator import attrgetter

_BURST_ITEMS, _BURST_BYTES = 32, 40 << 20


def in_bursts[Item](items: Generator[Item], size: Callable[[Item], int] = attrgetter("nbytes")) -> Generator[Item]:
    """Yield `items`, many of which are produced in one go.

    A decoder and a tracker that take turns at every frame push each other out of the processor's caches.
    """
    burst, held = deque[Item](), 0
    with closing(items):
        for item in items:
            burst.append(item)
            held += size(item)
            if len(burst) == _BURST_ITEMS or held >= _BURST_BYTES:
                held = 0
                while burst:
                    yield burst.popleft()
    yield from burst


def read_ahead[Item](
    items: Iterable[Item],
    max_bytes: int = 64 << 20,
    size: Callable[[Item], int] = attrgetter("nbytes"),
    head_start: int = 0,
) -> Generator[Item]:
    """Yield `items`, which a thread produces up to `max_bytes` ahead, plus one item.

    At first it may be `head_start` bytes further ahead, for a caller that is slow to begin and will hold that much.
    An exception arrives after the items before it. Closing this generator stops the thread and closes `items`.
    """
    queue: _Queue[Item] = _Queue(max_bytes, head_start)

    def produce() -> None:
        try:
            iterator = iter(items)
            for item in iterator:
                if not queue.put(item, size(item)):
                    if isinstance(iterator, Generator):
                        iterator.close()
                    break
        except BaseException as error:
            queue.error = error
        finally:
            queue.close()

    thread = threading.Thread(target=copy_context().run, args=(produce,), name="facetrail-read-ahead", daemon=True)
    thread.start()
    try:
        while queue.wait():
            yield queue.take()
        if queue.error is not None:
            raise queue.error
    finally:
        queue.close()
        if thread is not threading.current_thread():  # the garbage collector may close this from any thread
            thread.join()


class _Queue[Item]:
    """For one producer and one consumer; either may close it."""

    def __init__(self, max_bytes: int, head_start: int) -> None:
        self.error: BaseException | None = None
        self._items: deque[tuple[Item, int]] = deque()
        self._room, self._lent = max_bytes + head_start, head_start
        self._open = True
        self._changed = threading.Condition()

    def put(self, item: Item, size: int) -> bool:
        """Add an item and wait until there is room for more. False if the queue is closed."""
        with self._changed:
            self._items.append((item, size))
            self._room -= size
            self._changed.notify()
            self._changed.wait_for(lambda: self._room > 0 or not (self._items and self._open))
            return self._open

    def wait(self) -> bool:
        """Wait for an item. False if no more will come."""
        with self._changed:
            self._changed.wait_for(lambda: self._items or not self._open)
            return bool(self._items)

    def take(self) -> Item:
        with self._changed:
            item, size = self._items.popleft()
            repaid = min(size, self._lent)
            self._room, self._lent = self._room + size - repaid, self._lent - repaid
            self._changed.notify()
            return item

    def close(self) -> None:
        with self._changed:
            self._open = False
            self._changed.notify()
