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


def _gathering_orders(size: int) -> bytes:
    """For each choice among the items of `size` bytes in a vector of 16, the order that puts their bytes first."""
    choices = ([byte for byte in range(16) if bits >> byte // size & 1] for bits in range(1 << 16 // size))
    return b"".join(bytes(chosen).ljust(16, b"\0") for chosen in choices)


@intrinsic
def copy_chosen(_: Any, target: Any, at: Any, source: Any, start: Any, bits: Any) -> Any:
    """Copy those of the 64 items from `source[start]` whose bit is set to `target[at:]`, and return where they end.

    It writes up to 16 bytes past that end. LLVM makes one byte shuffle of each vector.
    """
    size = source.dtype.bitwidth // 8
    items, word, vector = 16 // size, ir.IntType(64), ir.VectorType(ir.IntType(8), 16)

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def as_vectors(pointer: Any) -> Any:
            return builder.bitcast(pointer, vector.as_pointer())

        orders = as_vectors(context.insert_const_bytes(builder.module, _gathering_orders(size), f"orders{size}"))
        end = args[1]
        for first in map(word, range(0, 64, items)):
            choice = builder.and_(builder.lshr(args[4], first), word(2**items - 1))
            origin = _address(context, builder, source, args[2], builder.add(args[3], first))
            data, order = (builder.load(at, align=1) for at in (as_vectors(origin), builder.gep(orders, [choice])))
            chosen = vector(ir.Undefined)
            for lane in map(word, range(16)):
                byte = builder.extract_element(data, builder.extract_element(order, lane))
                chosen = builder.insert_element(chosen, byte, lane)
            builder.store(chosen, as_vectors(_address(context, builder, target, args[0], end)), align=1)
            end = builder.add(end, builder.ctpop(choice))
        return end

    return types.uint64(target, types.uint64, source, types.uint64, types.uint64), generate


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
