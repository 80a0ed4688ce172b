"""Names for the NumPy arrays that the engines and the studies pass around."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Flags: TypeAlias = NDArray[np.bool_]
Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int32]  # Of a state graph, where they are most of the memory.
Words: TypeAlias = NDArray[np.int64]  # Whole numbers, as native code keeps them.
