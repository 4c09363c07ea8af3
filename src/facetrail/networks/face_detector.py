from facetrail.networks.layers import Layers, Tensor

STRIDE = 8
UNIT_WIDTH = 32.0


def describe_detector(layers: Layers, image: Tensor) -> list[Tensor]:
    """Three stages of plain convolutions, merged into one map with a cell for every 8 x 8 pixels.

    Takes (batch, height, width, 3) RGB from -1 to 1, with sides that 32 divides. Each cell gives a score, the offset
    of the face's centre in cells, the log of its width in `UNIT_WIDTH`s, and the cosine and sine of its roll.
    """
    x, stages = layers.padded_conv("stem", image, 32, kernel=6, stride=4), []
    for stage, channels in enumerate((48, 80, 112)):
        x = layers.padded_conv(f"stage{stage}.down", x, channels, kernel=3, stride=2)
        for block in range(2 if stage == 1 else 1):
            hidden = layers.padded_conv(f"stage{stage}.block{block}.first", x, channels, kernel=3)
            second = layers.padded_conv(f"stage{stage}.block{block}.second", hidden, channels, 3, relu=False)
            x = layers.add(x, second)
        stages.append(x)
    for finer, channels in ((1, 80), (0, 48)):
        x = layers.add(stages[finer], layers.unfold(layers.padded_conv(f"up{finer}", x, 4 * channels, kernel=1)))
    return [layers.dense("answer", layers.padded_conv("head", x, 48, kernel=3), 6)]
