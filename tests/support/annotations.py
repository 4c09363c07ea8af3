"""One face as an annotation file."""

from facetrail.formats.ljson import ljson_files
from facetrail.formats.pts import pts_files


def write_pts(points, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(pts_files(points[None])[0])


def ljson_text(points, version):
    return ljson_files(points[None], version)[0].decode()
