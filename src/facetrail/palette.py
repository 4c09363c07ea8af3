"""A colour for each person, the same in every picture of a result."""

import colorsys

_GOLDEN_ANGLE = 0.381966  # of a turn: however many people there are, neighbouring ids get distant hues


def person_colour(person_id: int) -> tuple[int, int, int]:
    """Red, green and blue, bright enough to show on video and to carry black text."""
    red, green, blue = colorsys.hsv_to_rgb((0.46 - _GOLDEN_ANGLE * person_id) % 1, 0.68, 1)
    return round(255 * red), round(255 * green), round(255 * blue)
