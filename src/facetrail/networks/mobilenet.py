"""The layers of MobileNetV4-Conv-Small (Qin et al., 2024), so that training can start from its ImageNet weights."""

from facetrail.networks.layers import Layers, Tensor

# For each block: the kernels of the depthwise convolutions before and after it widens (0 for none), and that width.
_BLOCKS = {
    2: (96, [(5, 5, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (0, 3, 192), (3, 0, 384)]),
    3: (128, [(3, 3, 576), (5, 5, 512), (0, 5, 512), (0, 5, 384), (0, 3, 512), (0, 3, 512)]),
}


def describe_mobilenet(layers: Layers, image: Tensor) -> list[Tensor]:
    """The feature maps at strides 8, 16 and 32, which have 64, 96 and 128 channels."""
    x = layers.padded_conv("stem", image, 32, kernel=3, stride=2)
    for stage, (wide, channels) in enumerate([(32, 32), (96, 64)]):
        x = layers.padded_conv(f"blocks.{stage}.0", x, wide, kernel=3, stride=2)
        x = layers.padded_conv(f"blocks.{stage}.1", x, channels, kernel=1)
    maps = [x]
    for stage, (channels, blocks) in _BLOCKS.items():
        for block, (before, after, wide) in enumerate(blocks):
            name, hidden = f"blocks.{stage}.{block}", x
            if before:
                hidden = layers.padded_conv(f"{name}.dw_start", hidden, None, before, relu=False)
            hidden = layers.padded_conv(f"{name}.pw_exp", hidden, wide, kernel=1)
            if after:
                hidden = layers.padded_conv(f"{name}.dw_mid", hidden, None, after, stride=1 if block else 2)
            hidden = layers.padded_conv(f"{name}.pw_proj", hidden, channels, kernel=1, relu=False)
            x = layers.add(x, hidden) if block else hidden
        maps.append(x)
    return maps
