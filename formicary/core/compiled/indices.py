"""Integer conversions for compiled code, which type checkers may take for plain ints."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numba.cpython.unsafe import numbers

#: Gives a variable one type on every path, whatever array its value came from.
signed = cast(Callable[[Any], int], np.int64)
#: An unsigned index spares numba its test for a negative one.
unsigned = cast(Callable[[Any], int], np.uint64)
unsigned32 = cast(Callable[[Any], int], np.uint32)
#: The index of the lowest bit that is set.
trailing_zeros = cast(Callable[[int], int], numbers.trailing_zeros)
