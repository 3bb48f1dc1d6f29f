"""Numbers as text that reads back to the same bits."""

import numpy as np


def shortest_float32(value: float) -> float:
    """The double with the fewest digits that rounds to the same FLOAT32."""
    return float(str(np.float32(value)))
