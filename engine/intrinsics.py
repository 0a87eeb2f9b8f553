"""Machine operations that Numba does not expose, in portable LLVM."""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

intrinsic: Any = extending.intrinsic  # callers leave out the first argument, the typing context


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


@intrinsic
def popcount(_: Any, word: Any) -> Any:
    """The number of set bits in a 64-bit word."""
    return types.uint64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def multiply_wide(_: Any, left: Any, right: Any) -> Any:
    """The high and low words of a 128-bit product."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide, word = ir.IntType(128), ir.IntType(64)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        halves = [builder.trunc(builder.lshr(product, wide(64)), word), builder.trunc(product, word)]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(types.uint64, 2)(types.uint64, types.uint64), generate


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start loading `array[index]` into the cache. An index out of bounds is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        flag, pointer = ir.IntType(32), cgutils.voidptr_t
        shape = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        address = builder.bitcast(_address(context, builder, array, *args), pointer)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # read, keep close, data
        return context.get_dummy_value()

    return types.void(array, types.uint64), generate


@intrinsic
def fetch_add(_: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Atomically add to an int64 counter and return its earlier value."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.atomic_rmw("add", _address(context, builder, counters, *args[:2]), args[2], "seq_cst")

    return types.int64(counters, types.int64, types.int64), generate


@intrinsic
def store_eight(_: Any, target: Any, at: Any, source: Any, start: Any, offset: Any) -> Any:
    """`target[at:at + 8] = source[start:start + 8] + offset` on uint32, as one vector operation."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lane = ir.IntType(32)
        vector = ir.VectorType(lane, 8)
        to = builder.bitcast(_address(context, builder, target, *args[:2]), vector.as_pointer())
        origin = builder.bitcast(_address(context, builder, source, *args[2:4]), vector.as_pointer())
        first = builder.insert_element(vector(ir.Undefined), args[4], lane(0))
        spread = builder.shuffle_vector(first, first, vector([0] * 8))
        builder.store(builder.add(builder.load(origin, align=4), spread), to, align=4)
        return context.get_dummy_value()

    return types.void(target, types.uint64, source, types.uint64, types.uint32), generate


@intrinsic
def find_byte(_: Any, data: Any, byte: Any, start: Any, stop: Any) -> Any:
    """The index of the first `byte` in `data[start:stop]`, or `stop`: the C library's vectorised memchr."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word, pointer = ir.IntType(64), cgutils.voidptr_t
        shape = ir.FunctionType(pointer, [pointer, ir.IntType(32), word])
        memchr = cgutils.get_or_insert_function(builder.module, shape, "memchr")
        origin = _address(context, builder, data, args[0], args[2])
        found = builder.call(memchr, [origin, args[1], builder.sub(args[3], args[2])])
        distance = builder.sub(builder.ptrtoint(found, word), builder.ptrtoint(origin, word))
        return builder.select(cgutils.is_null(builder, found), args[3], builder.add(args[2], distance))

    return types.int64(data, types.int32, types.int64, types.int64), generate
