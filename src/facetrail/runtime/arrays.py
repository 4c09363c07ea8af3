"""Names for the array types that flow between modules. Shapes are in the docstrings."""

from typing import Any

from numpy.typing import NDArray

Floats = NDArray[Any]
"""Real numbers, float32 unless a docstring says otherwise."""
Complexes = NDArray[Any]
"""Points as x + iy, which makes a similarity transform one product and one sum."""
Integers = NDArray[Any]
Mask = NDArray[Any]
Pixels = NDArray[Any]
"""uint8 images, (height, width) or (height, width, 3)."""
