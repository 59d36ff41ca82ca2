"""Short vectors for compiled loops, held in SIMD registers.

numba's own vectoriser gives up on the loops that matter here: an argmax, and an exponential inside a sum. A `Vector`
value is an LLVM vector, which LLVM maps to whatever registers the processor has. It takes +, −, × and ÷ with another
or with a number, and the functions below.
"""

import ctypes
import math
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

Precision: TypeAlias = type[np.floating[Any]]
Reals: TypeAlias = NDArray[Any]  # In float32 or float64.

VECTOR_BYTES = 256  # Eight AVX2 registers: enough independent work to hide the latency of a multiply-add.
WIDEST = VECTOR_BYTES // 4  # Arrays are padded to a multiple of this many entries.

# For float32 and float64: the terms of 2^r that reach the last bit on |r| ≤ ½, and an exponent that is as good as −∞
# but leaves no denormal products, which are slow.
_TAYLOR_TERMS = {32: 7, 64: 14}
_LOWEST_EXPONENT = {32: -60.0, 64: -900.0}


def padded(count: int) -> int:
    return -(-count // WIDEST) * WIDEST


def aligned_empty(shape: tuple[int, ...], precision: Precision) -> Reals:
    """An array that starts on a cache line, so that no load straddles two."""
    space = np.empty(math.prod(shape) + 16, precision)
    return np.ndarray(shape, precision, space, -ctypes.addressof(ctypes.c_char.from_buffer(space.data)) % 64)


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.count = 8 * VECTOR_BYTES // dtype.bitwidth
        super().__init__(f"Vector({dtype})")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Vector) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.count))


register_model(Vector)(_VectorModel)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(cgutils.int32_t, len(order)), order))


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, lanes: Vector) -> Any:
    """The value itself, or a number repeated in every lane."""
    if isinstance(kind, Vector):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, lanes.dtype), cgutils.int32_t(0))
    return _shuffle(builder, first, [0] * lanes.count)


def _lanewise(emit: Callable[..., Any]) -> Callable[..., Any]:
    """A code generator that hands `emit` its arguments as vectors."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return emit(builder, *(_broadcast(context, builder, *pair, signature.return_type) for pair in pairs))

    return generate


def _vector_type(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Vector)), None)


def _define_operator(operation: Any, instruction: str) -> None:
    type_callable(operation)(lambda _: lambda left, right: _vector_type(left, right))
    generate = _lanewise(lambda builder, left, right: getattr(builder, instruction)(left, right, flags=["contract"]))
    for operands in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
        lower_builtin(operation, *operands)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _instruction(definition: Callable[..., Any]) -> Callable[..., Any]:
    """numba's `intrinsic`: the definition takes types, and returns a signature and a code generator."""
    function: Callable[..., Any] = intrinsic(definition)
    return function


def _address(context: Any, builder: Any, array_type: Any, array: Any, start: Any) -> Any:
    entry = builder.gep(context.make_array(array_type)(context, builder, array).data, [start])
    return builder.bitcast(entry, context.get_value_type(Vector(array_type.dtype)).as_pointer())


@_instruction
def lane_count(_: Any, array: Any) -> Any:
    """How many of the array's entries one `load` takes."""
    return types.intp(array), lambda context, *_: context.get_constant(types.intp, Vector(array.dtype).count)


@_instruction
def filled(_: Any, array: Any, number: Any) -> Any:
    """The number in every lane, at the array's precision."""
    lanes = Vector(array.dtype)
    return lanes(array, number), lambda context, builder, _, values: _broadcast(
        context, builder, values[1], number, lanes
    )


@_instruction
def load(_: Any, array: Any, start: Any) -> Any:
    """Consecutive entries of a contiguous array, from a flat index. Bounds are not checked."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=1)

    return Vector(array.dtype)(array, types.intp), generate


@_instruction
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=1)

    return types.void(array, types.intp, Vector(array.dtype)), generate


def _if_greater(builder: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), then, otherwise)


def _maximum(builder: Any, left: Any, right: Any) -> Any:
    return _if_greater(builder, left, right, left, right)


@_instruction
def if_greater(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    return _vector_type(left, right)(left, right, then, otherwise), _lanewise(_if_greater)


@_instruction
def maximum(_: Any, left: Any, right: Any) -> Any:
    return _vector_type(left, right)(left, right), _lanewise(_maximum)


@_instruction
def largest(_: Any, lanes: Any) -> Any:
    def generate(_context: Any, builder: Any, _: Any, values: Any) -> Any:
        vector = values[0]
        while half := vector.type.count // 2:
            halves = (_shuffle(builder, vector, list(range(start, start + half))) for start in (0, half))
            vector = _maximum(builder, *halves)
        return builder.extract_element(vector, cgutils.int32_t(0))

    return lanes.dtype(lanes), generate


@_instruction
def exp2(_: Any, lanes: Any) -> Any:
    """2^x for x up to about 0, as 2^n · 2^r with n the nearest integer."""
    bits = lanes.dtype.bitwidth
    mantissa_bits = int(np.finfo(f"float{bits}").nmant)

    def emit(builder: Any, x: Any) -> Any:
        def constant(number: float, kind: Any = x.type) -> Any:
            return ir.Constant(kind, [number] * lanes.count)

        x = _maximum(builder, x, constant(_LOWEST_EXPONENT[bits]))
        shifter = constant(1.5 * 2.0**mantissa_bits)  # Adding it rounds x, and leaves n in the low bits.
        shifted = builder.fadd(x, shifter)
        r = builder.fsub(x, builder.fsub(shifted, shifter))
        power, *terms = (constant(math.log(2) ** k / math.factorial(k)) for k in reversed(range(_TAYLOR_TERMS[bits])))
        for term in terms:
            power = builder.fadd(builder.fmul(power, r, flags=["contract"]), term, flags=["contract"])
        integers = ir.VectorType(ir.IntType(bits), lanes.count)
        exponent = builder.shl(builder.bitcast(shifted, integers), constant(mantissa_bits, integers))
        return builder.bitcast(builder.add(builder.bitcast(power, integers), exponent), x.type)

    return lanes(lanes), _lanewise(emit)
