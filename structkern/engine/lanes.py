"""Explicit vectors of float64 for compiled code, where the compiler would not find them by itself.

A value of this type holds ``WIDTH`` numbers, and every operation acts on all of them. They are LLVM's
portable vectors: on a processor with narrower registers, LLVM splits each operation. Loads and stores do
not go through Numba's indexing, so they make its bounds check themselves when ``NUMBA_BOUNDSCHECK`` is set.
"""

import platform
from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model


def _has(feature: str) -> bool:
    """Whether the processor that Numba compiles for has a feature."""
    if config.CPU_FEATURES is not None:
        return f"+{feature}" in config.CPU_FEATURES.split(",")
    return bool(binding.get_host_cpu_features().get(feature))


_X86 = platform.machine().lower() in ("x86_64", "amd64")
WIDTH = 4 if not _X86 else 8 if _has("avx512f") else 4 if _has("avx") else 2
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_INT32 = ir.IntType(32)


class _Lanes(types.Type):
    pass


lanes = _Lanes("float64_lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    fields = context.make_array(array_type)(context, builder, array)
    if config.BOUNDSCHECK:
        for index in (start, builder.add(start, start.type(WIDTH - 1))):
            cgutils.do_boundscheck(context, builder, index, fields.nitems)
    return builder.bitcast(builder.gep(fields.data, [start]), _VECTOR.as_pointer())


@intrinsic
def load(_typing: Any, array: Any, start: Any) -> Any:
    """``array[start : start + WIDTH]`` of a contiguous float64 array."""

    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=8)

    return lanes(array, types.intp), emit


@intrinsic
def store(_typing: Any, array: Any, start: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=8)

    return types.void(array, types.intp, lanes), emit


@intrinsic
def splat(_typing: Any, value: Any) -> Any:
    """One number in every lane."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), args[0], _INT32(0))
        return builder.shuffle_vector(first, first, ir.VectorType(_INT32, WIDTH)(None))

    return lanes(types.float64), emit


@intrinsic
def add(_typing: Any, a: Any, b: Any) -> Any:
    return lanes(lanes, lanes), lambda _context, builder, _signature, args: builder.fadd(*args)


@intrinsic
def multiply_add(_typing: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c, in one instruction where the processor has it."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.fadd(builder.fmul(*args[:2], flags=["contract"]), args[2], flags=["contract"])

    return lanes(lanes, lanes, lanes), emit


@intrinsic
def where_equal(_typing: Any, a: Any, b: Any, value: Any) -> Any:
    """``value`` in the lanes where a equals b, and 0 in the others."""

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("==", *args[:2]), args[2], _VECTOR(None))

    return lanes(lanes, lanes, lanes), emit


#: The length of what ``registers`` returns.
REGISTERS = 16


@intrinsic
def registers(_typing: Any) -> Any:
    """Room for vectors on the stack. Indexed by loops of constant length, they are kept in registers."""

    def emit(_context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        with builder.goto_entry_block():
            return builder.bitcast(builder.alloca(ir.ArrayType(_VECTOR, REGISTERS)), _VECTOR.as_pointer())

    return types.CPointer(lanes)(), emit


@intrinsic
def flush_denormals(_typing: Any, on: Any) -> Any:
    """Set whether this thread rounds results below 1e-308 to 0, and return the previous setting.

    Decaying sums pass through that range, where x86 processors can be a hundred times slower.
    """

    def emit(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        if not _X86:
            return args[0]
        word = cgutils.alloca_once(builder, _INT32)
        address = builder.bitcast(word, cgutils.voidptr_t)
        accessor = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])
        builder.call(cgutils.get_or_insert_function(builder.module, accessor, "llvm.x86.sse.stmxcsr"), [address])
        before, flag = builder.load(word), _INT32(1 << 15)
        builder.store(
            builder.select(args[0], builder.or_(before, flag), builder.and_(before, builder.not_(flag))), word
        )
        builder.call(cgutils.get_or_insert_function(builder.module, accessor, "llvm.x86.sse.ldmxcsr"), [address])
        return builder.icmp_unsigned("!=", builder.and_(before, flag), _INT32(0))

    return types.boolean(types.boolean), emit
