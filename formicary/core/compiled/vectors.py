"""Eight floats as one value of compiled code, for loops too short for the compiler to vectorise well.

LLVM turns each operation into the widest instructions that the processor has, with the same result on all.
"""

import itertools
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 8


class _Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"vector({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.dtype).get_value_type(), WIDTH))


def _address(context: Any, builder: Any, array: Any, value: Any, index: Any) -> Any:
    flat = context.make_array(array)(context, builder, value)
    if context.enable_boundscheck:
        for each in (index, builder.add(index, index.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, each, flat.nitems)
    vector = context.get_value_type(_Vector(array.dtype))
    return builder.bitcast(builder.gep(flat.data, [index]), vector.as_pointer())


def _load(_: Any, array: Any, index: Any) -> Any:
    """The entries of a contiguous array from a flat index on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=1)

    return _Vector(array.dtype)(array, types.int64), generate


def _store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=1)

    return types.void(array, types.int64, _Vector(array.dtype)), generate


def _repeated(_: Any, number: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        blank = context.get_value_type(signature.return_type)(ir.Undefined)
        first = builder.insert_element(blank, arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _Vector(number)(number), generate


def _least_of(_: Any, vector: Any) -> Any:
    """No entry may be NaN."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        entries = [builder.extract_element(arguments[0], ir.IntType(32)(index)) for index in range(WIDTH)]
        while len(entries) > 1:
            entries = [_lesser(builder, *pair) for pair in itertools.batched(entries, 2, strict=True)]
        return entries[0]

    return vector.dtype(vector), generate


def _lesser(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", first, second), first, second)


def _by_entry(emit: Callable[[Any, Any, Any], Any]) -> Any:
    def typing(_: Any, first: Any, second: Any) -> Any:
        return first(first, first), lambda context, builder, signature, arguments: emit(builder, *arguments)

    return intrinsic(typing)


def _operator(symbol: Any, instruction: str) -> None:
    apply = _by_entry(getattr(ir.IRBuilder, instruction))

    def for_vectors(first, second):  # type: ignore[no-untyped-def]  # numba compares the two signatures
        return (lambda first, second: apply(first, second)) if isinstance(first, _Vector) else None

    overload(symbol, jit_options={"forceinline": True})(for_vectors)


for _symbol, _instruction in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul")):
    _operator(_symbol, _instruction)

load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
least_of: Any = intrinsic(_least_of)
repeated: Any = intrinsic(_repeated)
#: Where the first is NaN, the second.
lesser = _by_entry(_lesser)
