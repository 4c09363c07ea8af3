import operator
import os
import signal
from functools import partial

import psutil
import pytest

from facetrail.errors import InputError
from facetrail.runtime.cores import usable_cores
from facetrail.runtime.early import starting_early
from facetrail.runtime.worker_process import WorkerDiedError
from facetrail.runtime.workers import Workers, _answer


@pytest.mark.parametrize(("count", "takes_part"), [(1, True), (3, True), (2, False)])
def test_answers_come_in_order_and_the_workers_take_new_work(count, takes_part):
    done = []
    with Workers(count, "os", takes_part) as workers:
        assert workers.map(str, range(40), done.append) == list(map(str, range(40)))
        assert workers.map(partial(operator.mul, b"x"), [5_000_000, 0], done.append) == [b"x" * 5_000_000, b""]
        assert workers.map(str, [], done.append) == []
    assert 40 in done


def test_what_a_worker_prints_is_not_taken_for_its_answer(capfd):
    with Workers(1, "os", takes_part=False) as workers:
        assert workers.map(partial(os.write, 1), [b"noise"], print) == [5]
    assert capfd.readouterr() == ("1\n", "noise")


def test_an_error_in_a_worker_arrives_and_no_process_stays():
    others = set(psutil.Process().children())
    with pytest.raises(ValueError, match="'two'"), Workers(2, "os", takes_part=False) as workers:
        workers.map(int, ["1", "two", "3"], print)
    assert set(psutil.Process().children()) <= others


def test_an_item_that_kills_its_worker_is_told_of_and_the_rest_are_done():
    heard, signals = {}, [signal.SIGINT, signal.SIGKILL, signal.SIGINT]  # a worker ignores Ctrl-C
    with Workers(1, "os", takes_part=False) as workers:
        workers.run(partial(_answer, signal.raise_signal), signals, heard.__setitem__)
    assert heard[0] is heard[2] is None and isinstance(heard[1], WorkerDiedError)


@pytest.mark.parametrize("text", ["0", "two", "-1", "1.5"])
def test_a_number_of_cores_that_makes_no_sense_is_refused(monkeypatch, text):
    monkeypatch.setenv("FACETRAIL_CORES", text)
    with pytest.raises(InputError, match="FACETRAIL_CORES"):
        usable_cores()


@pytest.mark.parametrize("needed", [None, 0, 1, 3])
def test_early_workers_are_taken_over_or_else_ended(monkeypatch, needed):
    monkeypatch.setattr("facetrail.runtime.early.affordable_processes", lambda wanted: wanted)
    others = set(psutil.Process().children())
    with starting_early(2, "os"):
        early = set(psutil.Process().children()) - others
        assert len(early) == 2
        if needed is not None:
            with Workers(needed + 1, "os") as workers:
                running = set(psutil.Process().children()) - others
                assert (len(running), len(running & early)) == (needed, min(needed, 2))
                assert workers.map(str, range(9), print) == list("012345678")
    assert set(psutil.Process().children()) <= others
