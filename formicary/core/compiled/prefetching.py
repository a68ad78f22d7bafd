"""A hint to the processor, for data that it cannot guess will be needed."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

_READ, _KEEP, _DATA = 0, 3, 1


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Begin to load an entry of a flat array into the cache. An index out of bounds does no harm."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first, word = context.make_array(array)(context, builder, arguments[0]).data, ir.IntType(32)
        address = builder.bitcast(builder.gep(first, [arguments[1]]), ir.IntType(8).as_pointer())
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, word(_READ), word(_KEEP), word(_DATA)])

    return types.void(array, types.int64), generate


prefetch: Any = intrinsic(_prefetch)
