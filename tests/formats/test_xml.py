import numpy as np
import pytest

from facetrail.errors import FormatError
from facetrail.formats.readers import read_annotations


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", **options):
        (tmp_path / "a.xml").write_bytes(text.encode(encoding))
        return read_annotations(tmp_path / "a.xml", **options)

    return read


def box(parts=(), extra=""):
    listed = "".join(f"<part name='{part}' x='{part}' y='9'/>" for part in parts)
    return f"<box top='2' left='1' width='11' height='21' {extra}>{listed}</box>"


def dataset(**images):
    listed = "".join(f"<image file='C:\\faces\\{name[1:]}.jpg'>{boxes}</image>" for name, boxes in images.items())
    return f"<dataset><images>{listed}</images></dataset>"


def skeleton(labels, where="", outside=()):
    points = (
        f'<points label="{label}" outside="{int(label in outside)}" points="{index},5.5"/>'
        for index, label in enumerate(labels)
    )
    return f"<skeleton {where}>{''.join(reversed(list(points)))}</skeleton>"


def track(shapes, number=4):
    return f'<track id="{number}" label="face">{shapes}</track>'


def cvat(*parts):
    return f"<annotations><meta><job><stop_frame>30</stop_frame></job></meta>{''.join(parts)}</annotations>"


def test_dlib_parts_may_be_left_out_and_boxes_ignored(read):
    faces = read(dataset(_7=box([2, 10]) + box(extra="ignore='1'"), _9=""))
    assert (faces.frames.tolist(), faces.ids.tolist(), faces.frame_count) == ([6, 6], [0, 1], 9)
    assert (faces.scored.tolist(), faces.has_identities, faces.boxes[1].tolist()) == (
        [True, False],
        False,
        [1, 2, 10, 20],
    )
    assert faces.points[0][np.isfinite(faces.points[0, :, 0])].tolist() == [[2, 9], [10, 9]]
    assert faces.points[0, 10, 0] == 10


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16", "UTF-8"])
def test_dlib_photos_keep_their_names_in_the_declared_encoding(read, encoding):
    text = f"<?xml version='1.0' encoding='{encoding}'?>\r\n" + dataset(_zoë="", _al=box([1]))
    faces = read(text, encoding, photos=True)
    assert (faces.photos, faces.frames.tolist()) == (("zoë", "al"), [1])


@pytest.mark.parametrize("first", [0, 1])
def test_cvat_points_go_by_their_names_and_those_outside_are_missing(read, first):
    labels = range(first, first + 68)
    faces = read(cvat(track(skeleton(labels, 'frame="3"', [first + 1]) + skeleton(labels, 'frame="4"', labels))))
    assert (faces.frames.tolist(), faces.ids.tolist(), faces.frame_count) == ([3], [4], 31)
    np.testing.assert_array_equal(faces.points[0, :, 0], [0, np.nan, *range(2, 68)])


def test_older_cvat_has_a_track_for_each_point(read):
    inner = "".join(f'<track id="{n}" label="{n + 1}"><points frame="2" points="{n},1"/></track>' for n in range(68))
    faces = read(cvat(track(f'<skeleton frame="2" points="0,0"/>{inner}')))
    assert (faces.frames.tolist(), faces.ids.tolist(), faces.points[0, 67].tolist()) == ([2], [4], [67, 1])


def test_cvat_for_images_counts_a_videos_frames_from_0(read):
    shape = f'<points points="{";".join(["8,9"] * 68)}"/>'
    faces = read(cvat(f'<image id="0" name="frame_000012">{skeleton(range(68))}{shape}</image>'))
    assert (faces.frames.tolist(), faces.points[:, 3].tolist()) == ([12, 12], [[3, 5.5], [8, 9]])


def test_cvat_boxes_are_read_where_there_is_no_face(read):
    boxes = "".join(f'<box frame="{n}" outside="{n}" xtl="3" ytl="4" xbr="10" ybr="6"/>' for n in (0, 1))
    faces = read(cvat(track(boxes), track(skeleton(range(17), 'frame="0"'), 5)))
    assert (faces.frames.tolist(), faces.boxes.tolist()) == ([0], [[3, 4, 7, 2]])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('<!DOCTYPE dataset [<!ENTITY a "aaaa">]><dataset>&a;</dataset>', "it has a DOCTYPE"),
        ("<dataset>" + "<a>" * 100_000, "nested more than 32 deep"),
        ("<dataset a='" + "a" * 2_000_000, "a tag is longer"),
        ("<dataset><images>", "not valid XML"),
        ("<?xml version='1.0' encoding='nonsense'?><dataset/>", "not valid XML"),
        ("<svg><g/></svg>", "begins with <svg>"),
        (dataset(_1=box(range(5))), "5 parts, not 68"),
        (dataset(_1=box([68])), "named 0 to 67, not 68"),
        (dataset(_1=box(["chin"])), "'chin' is not a whole number"),
        (dataset(_1="<box top='1'/>"), "<box> has no attribute left"),
        (dataset(_1=box() * 1001), "more than 1,000 faces"),
        (dataset(**{"_" + "a" * 5000: ""}), "'a{40}' does not say which frame"),
        (dataset(_al=box()), "'al' does not say which frame"),
        (cvat(track(skeleton(range(17), 'frame="0"'))), "a skeleton has 17 points"),
        (cvat(track('<points frame="0" points="1,5,2,5"/>')), "expected points as x,y"),
        ("<annotations><meta><project/></meta></annotations>", "export one task"),
    ],
    ids=lambda value: value[:30],
)
def test_faulty_xml_gets_its_cause(read, text, cause):
    with pytest.raises(FormatError, match=cause):
        read(text)
