"""The processor's prefetch instruction, for kernels that read all over a large array."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(_typing: Any, array: Any, index: Any) -> Any:
    """Start loading `array.flat[index]` into the cache. An index out of range is harmless."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        operands = [address, *map(ir.IntType(32), (0, 3, 1))]  # For reading, into every level, as data.
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind), operands)

    return types.void(array, types.uint64), generate
