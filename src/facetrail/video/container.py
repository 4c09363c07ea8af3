"""Opening a media file so that FFmpeg reads that file and nothing else."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from facetrail.errors import InputError
from facetrail.video.base import MOST_PIXELS, check_size

# Only formats that hold their own pictures. Playlists (hls, concat, dash, sdp) and file name patterns (image2) lead
# to other files or addresses. The sound formats are here so that such a file can be named for what it is.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,asf,flv,live_flv,ogg,mxf,dv,nut,rm,ivf,wtv,swf,gxf,nsv,nuv,cine,ser,dhav,bink,smk,"
    "gif,apng,yuv4mpegpipe,h261,h263,h264,hevc,vvc,m4v,mpegvideo,obu,av1,vc1,dnxhd,dirac,mjpeg,mpjpeg,jpeg_pipe,"
    "mp3,wav,w64,flac,aac,aiff,ac3,caf,amr"
)
DECODER_OPTIONS = {"max_pixels": str(MOST_PIXELS)}


def file_url(path: Path) -> str:
    """The name under which FFmpeg takes a path for a file, whatever it looks like."""
    return f"file:{path.absolute()}"


def open_container(path: Path) -> InputContainer:
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file", **DECODER_OPTIONS}
    options["merge_pmt_versions"] = "1"  # joined MPEG-TS recordings are one video, also if their stream ids differ
    try:
        return av.open(file_url(path), "r", options=options)
    except av.FFmpegError as error:
        if isinstance(error, PermissionError | FileNotFoundError):
            raise InputError(f"{path}: cannot be read: {error.strerror}") from error
        raise InputError(
            f"{path}: is not a video, or has lost its header or index; playlists are never followed"
        ) from error


def video_stream(container: InputContainer, path: Path) -> VideoStream:
    """The main moving picture: not the cover art of a sound file, and not a preview."""
    streams = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    if not streams:
        raise InputError(f"{path}: has {'sound but ' if container.streams.audio else ''}no video stream")
    if any(stream.disposition & Disposition.dependent and stream.frames == 1 for stream in streams):
        raise InputError(f"{path}: is a photo that is stored in tiles, as HEIC is; save it as JPEG or PNG")
    best = container.streams.best("video")
    stream = next((stream for stream in streams if stream is best), streams[0])
    if stream.codec_context is None:
        raise InputError(f"{path}: there is no decoder for its video codec")
    check_size(path, stream.codec_context.width, stream.codec_context.height, float(stream.sample_aspect_ratio or 1))
    return stream


def read_packets(container: InputContainer, *streams: Stream) -> Iterator[av.Packet[Stream]]:
    """The packets of some streams, or of all, from the present position."""
    with suppress(IndexError):  # at the end, PyAV looks up streams that began after the file was opened
        yield from container.demux(*streams)
