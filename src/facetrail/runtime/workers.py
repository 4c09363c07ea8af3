"""Share out work between processes: the videos of a collection, or the parts of one video."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import batched
from queue import Empty, SimpleQueue
from typing import Any, Self

from facetrail.runtime.cores import limited_cores, usable_cores
from facetrail.runtime.early import dismiss_the_unused, started_early
from facetrail.runtime.threads import one_thread_each, side_by_side, taken
from facetrail.runtime.worker_process import Tell, Work, WorkerDiedError, WorkerProcess

_WAKE_SECONDS = 0.2  # on Windows, Ctrl-C does not end a wait
_BETWEEN_REPORTS = 16  # items
_DONE = object()


class Workers:
    """So many processes, which share the cores. Work and items must pickle, and leave no trace but in their messages.

    If the caller `takes_part`, it is one of them, and does again what a worker that died had in hand. If not, such an
    item ends with a `WorkerDiedError` as its last message, and a new worker goes on with the others.
    """

    def __init__(self, count: int, preload: str, takes_part: bool = True) -> None:
        self._cores, self._takes_part = max(usable_cores() // count, 1), takes_part
        self._start = partial(WorkerProcess, preload)
        self._processes = [taken(started_early) or self._start() for _ in range(count - takes_part)]
        dismiss_the_unused()
        self._changing, self._is_open = threading.Lock(), True

    def run(self, work: Work, items: Sequence[object], hear: Callable[[int, Any], None]) -> None:
        """Do `work(item, tell)` for each item. The caller's thread hears what is told, with the item's number.

        After an exception, from the work or from `hear`, the workers can only be closed.
        """
        waiting, news, left = deque(enumerate(items)), SimpleQueue[tuple[int, object]](), len(items)

        def pass_on(number: int, message: object) -> None:
            nonlocal left
            if message is _DONE:
                left -= 1
            elif isinstance(message, BaseException) and not isinstance(message, WorkerDiedError):
                raise message
            else:
                hear(number, message)

        def tell_own(number: int, message: object) -> None:
            pass_on(number, message)
            while not news.empty():
                pass_on(*news.get())

        own = taken(waiting) if self._takes_part else None
        threads = [
            threading.Thread(target=self._drive, args=(process, work, waiting, news), daemon=True)
            for process in self._processes
        ]
        for thread in threads:
            thread.start()
        while left:
            if own:
                with limited_cores(self._cores if self._processes and len(items) > 1 else usable_cores()):
                    work(own[1], partial(tell_own, own[0]))
                tell_own(own[0], _DONE)
            else:
                with suppress(Empty):
                    pass_on(*news.get(timeout=_WAKE_SECONDS))
            own = taken(waiting) if self._takes_part else None
        for thread in threads:
            thread.join()

    def map[Item, Answer](
        self, work: Callable[[Item], Answer], items: Sequence[Item], done: Callable[[int], None]
    ) -> list[Answer]:
        """`work` for each item, in order. `done` hears how many are finished. Without processes, two threads do it."""
        if self._processes or usable_cores() == 1:
            return self.map_in_turn(work, items, done)
        answers: list[Answer] = []
        for some in batched(items, _BETWEEN_REPORTS, strict=False):
            answers += side_by_side(work, some)
            done(len(answers))
        return answers

    def map_in_turn[Item, Answer](
        self, work: Callable[[Item], Answer], items: Sequence[Item], done: Callable[[int], None]
    ) -> list[Answer]:
        """The same for work that two threads cannot share: each process takes one item at a time."""
        answers: dict[int, Answer] = {}

        def keep(number: int, answer: Answer) -> None:
            answers[number] = answer
            done(len(answers))

        self.run(partial(_answer, work), items, keep)
        return [answers[number] for number in range(len(items))]

    def close(self) -> None:
        """Stop the workers, whatever they are doing."""
        with self._changing:
            self._is_open, processes = False, list(self._processes)
        for process in processes:
            process.dismiss()
        for process in processes:
            process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def _drive(
        self, process: WorkerProcess, work: Work, waiting: deque[tuple[int, Any]], news: SimpleQueue[tuple[int, object]]
    ) -> None:
        while self._is_open and (next_up := taken(waiting)):
            number, item = next_up
            try:
                process.run(work, item, self._cores, lambda message, number=number: news.put((number, message)))  # type: ignore[misc]
            except WorkerDiedError as death:
                with self._changing:
                    self._processes.remove(process)
                    if self._takes_part or not self._is_open:
                        waiting.append(next_up)
                        return
                    news.put((number, death))
                    try:
                        self._processes.append(process := self._start())
                    except OSError as error:
                        news.put((number, error))
                        return
            except Exception as error:
                news.put((number, error))
                return
            news.put((number, _DONE))


def _answer[Item, Answer](work: Callable[[Item], Answer], item: Item, tell: Tell) -> None:
    with one_thread_each():
        tell(work(item))
