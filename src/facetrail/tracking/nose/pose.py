"""NosePose: the head's yaw from the nose patch alone."""

from facetrail.geometry.plane import Window
from facetrail.networks.layers import Layers, Tensor, build_network
from facetrail.tracking.nose.light import LIGHT_CHANNELS, evenly_lit
from facetrail.video.frame import Frame

NOSE_SIZE = 24
YAW_UNIT = 0.3  # radians


def describe_nose_pose(layers: Layers, noses: Tensor) -> list[Tensor]:
    """From (noses, 24, 24, 2) patches to the yaw."""
    x = layers.conv("conv1", noses, 24, kernel=4, stride=2)
    x = layers.conv("conv2", x, 32, kernel=3)
    x = layers.conv("conv3", x, 40, kernel=3, stride=2)
    return [layers.dense("answer", layers.dense("head", layers.reshape(x, [-1, 4 * 4 * 40]), 64, relu=True), 1)]


class NosePose:
    def __init__(self) -> None:
        shape = (1, NOSE_SIZE, NOSE_SIZE, LIGHT_CHANNELS)
        self._network = build_network(describe_nose_pose, "nose_pose", shape)

    def yaw(self, frame: Frame, nose: Window) -> float:
        """Radians away from the line of sight, positive towards the picture's left, for a `Nose.window`."""
        return YAW_UNIT * float(self._network(evenly_lit(frame.grey(nose, NOSE_SIZE))[None])[0].item())
