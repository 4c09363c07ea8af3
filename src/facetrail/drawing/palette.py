"""A colour for each person, the same in every picture of a result."""

import colorsys

_GOLDEN_RATIO = 0.618034  # however many people there are, neighbouring ids get distant hues
_FIRST_HUE, _HUE_RANGE = 0.27, 0.63  # green to magenta: red vanishes on skin, and yellow is for pinned points


def person_colour(person_id: int) -> tuple[int, int, int]:
    """Red, green and blue, bright enough to show on video and to carry black text."""
    hue = _FIRST_HUE + _HUE_RANGE * ((0.4 + _GOLDEN_RATIO * person_id) % 1)
    saturation = min(0.42 + 1.7 * abs(hue - 2 / 3), 0.68)  # a pure blue is dark
    red, green, blue = colorsys.hsv_to_rgb(hue, saturation, 1)
    return round(255 * red), round(255 * green), round(255 * blue)
