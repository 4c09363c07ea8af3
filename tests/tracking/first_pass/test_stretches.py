"""A video that is tracked in stretches: on any number of cores, without a seam, and after any interruption."""

import subprocess
import sys

import av
import numpy as np
import psutil
import pytest
from PIL import Image

import facetrail
from facetrail.settings import Settings
from facetrail.tracking.first_pass import stretches
from facetrail.tracking.first_pass.plan import plan_spans
from facetrail.tracking.scratch import scratch_root
from facetrail.video.source import open_video
from tests.support.clips import collins, encode, film, film_of, hopper, misfit, sway
from tests.support.stretches import IN_SHORT_STRETCHES, in_short_stretches


@pytest.fixture(autouse=True)
def own_scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("FACETRAIL_SCRATCH", str(tmp_path))


def tracked(path, processes=1, **options):
    with pytest.MonkeyPatch.context() as patch:
        in_short_stretches(patch, processes)
        return facetrail.track(path, **options)


def spans_of(path, **options):
    with pytest.MonkeyPatch.context() as patch:
        in_short_stretches(patch, 1)
        return plan_spans(open_video(path), Settings(**options))


@pytest.fixture(scope="module")
def in_one_process(long_clip):
    return tracked(long_clip.path)


def assert_same_video(one, other):
    assert (one.frames, one.cuts, one.damage) == (other.frames, other.cuts, other.damage)
    np.testing.assert_array_equal(one.timestamps, other.timestamps)


def assert_same(one, other):
    assert_same_video(one.video, other.video)
    for person, twin in zip(one.people, other.people, strict=True):
        assert person.portrait == twin.portrait
        for name in person.columns:
            np.testing.assert_array_equal(getattr(person, name), getattr(twin, name), err_msg=name)


@pytest.mark.parametrize("processes", [2, 4])
def test_the_result_is_the_same_in_any_number_of_processes(long_clip, in_one_process, processes):
    assert_same(tracked(long_clip.path, processes), in_one_process)


def test_the_result_is_the_same_on_one_core(long_clip, in_one_process, monkeypatch):
    monkeypatch.setenv("FACETRAIL_CORES", "1")
    assert_same(tracked(long_clip.path), in_one_process)


def test_stretches_leave_no_seam_in_ids_or_points(long_clip, in_one_process):
    whole = facetrail.track(long_clip.path)
    assert len(spans_of(long_clip.path)) >= 6
    assert_same_video(in_one_process.video, whole.video)
    for person, twin, portrait in zip(in_one_process.people, whole.people, (hopper(), collins()), strict=True):
        places = [long_clip.cast[portrait][frame] for frame in person.frames]
        assert list(person.frames) == list(twin.frames)
        assert misfit(person.points, portrait, places).max() < 0.06
        # Each run measures in other frames, so they differ a little everywhere. A seam would stand out.
        steps = abs(np.diff(person.points - twin.points, axis=0)).mean((1, 2))
        at_seams = person.frames[:-1] % 20 == stretches.OVERLAP - 1
        assert steps[at_seams].max() < steps[~at_seams].max() < 0.2  # pixels


@pytest.mark.parametrize("cut", [19, 20, 22, 24, 25, 26])
def test_a_cut_at_a_seam_is_found_once_and_hands_no_face_on(tmp_path, cut):
    images = [*film(sway(cut)), *(image[::-1, ::-1] for image in film_of({collins(): sway(70 - cut, roll=180)}))]
    result = tracked(encode(tmp_path / "a.mp4", images, options={"g": "20", "sc_threshold": "0"}))
    assert result.video.cuts == (cut,)
    assert [list(person.frames) for person in result.people] == [list(range(cut, 70)), list(range(cut))]


@pytest.mark.parametrize(
    ("name", "codec", "options", "is_cut_up"),
    [
        ("open_groups.mp4", "libx264", {"x264-params": "open-gop=1:keyint=20:scenecut=0"}, True),
        ("a.mkv", "libx265", {"x265-params": "log-level=none:pools=none:keyint=20"}, True),
        ("a.webm", "libvpx-vp9", {"g": "20"}, True),
        ("a.avi", "mpeg4", {"g": "20"}, True),
        ("reordered.avi", "mpeg4", {"g": "20", "bf": "2"}, False),
        ("a.ts", "libx264", {"g": "20"}, True),
        ("open_groups.ts", "libx264", {"x264-params": "open-gop=1:keyint=20:scenecut=0:interlaced=1"}, True),
        ("mpeg2.ts", "mpeg2video", {"g": "15", "bf": "2"}, True),
        ("a.mpg", "mpeg2video", {"g": "15", "bf": "2"}, False),
        ("one_key.mp4", "libx264", {"g": "999"}, False),
    ],
)
@pytest.mark.parametrize("start", [None, 0.3])
def test_every_frame_keeps_its_number_and_time(tmp_path, name, codec, options, is_cut_up, start):
    path = encode(tmp_path / name, film(sway(100, 80, 60, 50), (160, 120)), codec, options=options)
    result, frames = tracked(path, start=start, until="generic"), list(open_video(path).frames(start))
    assert (len(spans_of(path, start=start)) > 1) == is_cut_up
    assert list(result.video.frames) == [frame.index for frame in frames] == list(result.people[0].frames)
    assert list(result.video.timestamps) == [frame.timestamp for frame in frames]
    assert (result.video.cuts, result.video.damage) == ((), "")


def test_a_folder_of_frames_is_cut_up_too(tmp_path):
    (folder := tmp_path / "frames").mkdir()
    for number, image in enumerate(film(sway(70, 80, 60, 50), (160, 120))):
        Image.fromarray(image).save(folder / f"{number}.png")
    assert len(spans_of(folder, fps=29.97)) > 2
    assert [list(person.frames) for person in tracked(folder, fps=29.97).people] == [list(range(70))]


@pytest.mark.parametrize("spoiled", [8, 60, 70, 150])
def test_a_damaged_video_is_numbered_and_described_as_when_it_is_read_straight_on(tmp_path, long_clip, spoiled):
    with av.open(str(long_clip.path)) as file:
        place = [packet.pos for packet in file.demux(video=0)][spoiled]
    content = bytearray(long_clip.path.read_bytes())
    content[place : place + 24] = b"\xff" * 24
    (path := tmp_path / "damaged.mp4").write_bytes(content)
    whole = facetrail.track(path, until="generic").video
    assert whole.damage
    assert_same_video(tracked(path, until="generic").video, whole)


@pytest.mark.parametrize("fault", ["joined", "other programme", "hole", "cut short"])
def test_a_faulty_broadcast_file_is_numbered_and_described_as_when_it_is_read_straight_on(tmp_path, fault):
    def recording(**options):
        images = film(sway(100, 80, 60, 50), (160, 120))
        return encode(tmp_path / "part.ts", images, options={"g": "20"}, container_options=options).read_bytes()

    content, other = recording(), {"mpegts_start_pid": "300", "mpegts_service_id": "7", "mpegts_pmt_start_pid": "99"}
    middle = len(content) // 2 // 188 * 188
    faulty = {
        "joined": content + recording(mpegts_start_pid="300"),
        "other programme": content + recording(**other),
        "hole": content[:middle] + content[middle + 5 * 188 :],
        "cut short": content[: middle + 100],
    }
    (path := tmp_path / "a.ts").write_bytes(faulty[fault])
    whole = facetrail.track(path, until="generic").video
    assert whole.damage or len(whole.frames) < 100
    assert_same_video(tracked(path, until="generic").video, whole)


def test_a_seek_that_gives_other_pixels_is_not_trusted(long_clip, monkeypatch):
    monkeypatch.setattr(stretches, "_checksum", lambda frame: frame.index)  # a span counts from 0, so none matches
    done = []
    result = tracked(long_clip.path, progress=lambda stage, count, total: stage == "Tracking" and done.append(count))
    assert sorted(done) != done  # it began again
    assert [len(person.frames) for person in result.people] == [160, 95]


@pytest.mark.parametrize("name", ["a.mp4", "a.ts"])
def test_an_interrupted_video_resumes_with_the_same_result(tmp_path, name):
    path, counts = encode(tmp_path / name, film(sway(100, 80, 60, 50), (160, 120)), options={"g": "20"}), []

    def interrupt(stage, done, total):
        if done == 55:
            raise KeyboardInterrupt

    whole = tracked(path)
    with pytest.raises(KeyboardInterrupt):
        tracked(path, progress=interrupt)
    assert_same(tracked(path, progress=lambda stage, done, total: counts.append(done)), whole)
    assert 35 <= counts[0] <= 55
    assert not any(path.is_dir() for path in scratch_root().iterdir())


_KILLED = """
import os, signal, sys, facetrail
facetrail.track(sys.argv[1], progress=lambda stage, done, total: done > 100 and os.kill(os.getpid(), signal.SIGKILL))
"""


def test_a_killed_run_leaves_no_worker_and_resumes_in_any_number_of_processes(long_clip, in_one_process):
    # The workers share the pipe, so this returns only when they have ended too. The script has no `__main__` guard.
    script, counts = IN_SHORT_STRETCHES.format(processes=3) + _KILLED, []
    run = subprocess.run([sys.executable, "-c", script, long_clip.path], stderr=subprocess.PIPE, timeout=300)
    assert (run.returncode, run.stderr) == (-9, b"")
    assert_same(tracked(long_clip.path, progress=lambda stage, done, total: counts.append(done)), in_one_process)
    assert counts[0] > 20


def test_the_work_of_a_worker_that_dies_is_done_again(long_clip, in_one_process):
    others, killed = set(psutil.Process().children()), []

    def kill(stage, done, total):
        if done > 50 and not killed:
            killed.extend(set(psutil.Process().children()) - others)
            killed[0].kill()

    assert_same(tracked(long_clip.path, 3, progress=kill), in_one_process)
    assert len(killed) == 2 and set(psutil.Process().children()) <= others
