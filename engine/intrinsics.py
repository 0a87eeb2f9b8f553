"""Machine operations that Numba does not expose, in portable LLVM."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing import Signature

type Values = Sequence[ir.Value]
type Typed = tuple[Signature, Callable[..., ir.Value]]  # an operation's types, and what writes its code

_WORD = ir.IntType(64)
intrinsic: Any = extending.intrinsic  # callers leave out the first argument, the typing context


def _address(
    context: BaseContext, builder: ir.IRBuilder, array_type: types.Array, array: ir.Value, index: ir.Value
) -> ir.Value:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


@intrinsic
def popcount(_: object, word: types.Type) -> Typed:
    """The number of set bits in a 64-bit word."""
    return types.uint64(types.uint64), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def multiply_wide(_: object, left: types.Type, right: types.Type) -> Typed:
    """The high and low words of a 128-bit product."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        wide, word = ir.IntType(128), ir.IntType(64)
        product = builder.mul(builder.zext(args[0], wide), builder.zext(args[1], wide))
        halves = [builder.trunc(builder.lshr(product, wide(64)), word), builder.trunc(product, word)]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(types.uint64, 2)(types.uint64, types.uint64), generate


@intrinsic
def prefetch(_: object, array: types.Array, index: types.Type) -> Typed:
    """Start loading `array[index]` into the cache. An index out of bounds is harmless."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        flag, pointer = ir.IntType(32), cgutils.voidptr_t
        shape = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        address = builder.bitcast(_address(context, builder, array, *args), pointer)
        builder.call(function, [address, flag(0), flag(3), flag(1)])  # read, keep close, data
        return context.get_dummy_value()

    return types.void(array, types.uint64), generate


@intrinsic
def fetch_add(_: object, counters: types.Array, index: types.Type, amount: types.Type) -> Typed:
    """Atomically add to an int64 counter and return its earlier value."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        return builder.atomic_rmw("add", _address(context, builder, counters, *args[:2]), args[2], "seq_cst")

    return types.int64(counters, types.int64, types.int64), generate


def _gathering_orders(size: int) -> bytes:
    """For each choice among the items of `size` bytes in a vector of 16, the order that puts their bytes first."""
    choices = ([byte for byte in range(16) if bits >> byte // size & 1] for bits in range(1 << 16 // size))
    return b"".join(bytes(chosen).ljust(16, b"\0") for chosen in choices)


def _compress_by_shuffles(context: BaseContext, builder: ir.IRBuilder, data: ir.Value, choice: ir.Value) -> ir.Value:
    """The chosen items of a 16-byte vector, moved to its front. LLVM makes one byte shuffle of this, on x86 and Arm."""
    size, octets = data.type.element.width // 8, ir.VectorType(ir.IntType(8), 16)
    orders = context.insert_const_bytes(builder.module, _gathering_orders(size), f"orders{size}")
    order = builder.load(builder.gep(builder.bitcast(orders, octets.as_pointer()), [choice]), align=1)
    source, chosen = builder.bitcast(data, octets), octets(ir.Undefined)
    for lane in map(_WORD, range(16)):
        byte = builder.extract_element(source, builder.extract_element(order, lane))
        chosen = builder.insert_element(chosen, byte, lane)
    return builder.bitcast(chosen, data.type)


def _compress_in_hardware(context: BaseContext, builder: ir.IRBuilder, data: ir.Value, choice: ir.Value) -> ir.Value:
    """The same for a 64-byte vector, which AVX-512 does in one instruction."""
    items, flags = data.type.count, ir.VectorType(ir.IntType(1), data.type.count)
    name = f"llvm.experimental.vector.compress.v{items}i{data.type.element.width}"
    compress = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(data.type, [data.type, flags, data.type]), name
    )
    # Filling up with `data` itself, not with zeros, spares some processors a wait for the register's last value.
    return builder.call(compress, [data, builder.bitcast(builder.trunc(choice, ir.IntType(items)), flags), data])


@intrinsic
def copy_chosen(
    _: object, target: types.Array, at: types.Type, source: types.Array, start: types.Type, bits: types.Type
) -> Typed:
    """Copy those of the 64 items from `source[start]` whose bit is set to `target[at:]`, and return where they end.

    It writes up to 64 bytes past that end.
    """

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        is_wide = "+avx512vbmi2" in context.codegen().magic_tuple()[2].split(",")  # type: ignore[attr-defined]
        compress, items = (
            _compress_in_hardware if is_wide else _compress_by_shuffles,
            (512 if is_wide else 128) // width,
        )
        vectors, end = ir.VectorType(ir.IntType(width), items).as_pointer(), args[1]
        for first in map(_WORD, range(0, 64, items)):
            choice = builder.and_(builder.lshr(args[4], first), _WORD(2**items - 1))
            origin = _address(context, builder, source, args[2], builder.add(args[3], first))
            chosen = compress(context, builder, builder.load(builder.bitcast(origin, vectors), align=1), choice)
            builder.store(chosen, builder.bitcast(_address(context, builder, target, args[0], end), vectors), align=1)
            end = builder.add(end, builder.ctpop(choice))
        return end

    width = source.dtype.bitwidth  # type: ignore[attr-defined]
    return types.uint64(target, types.uint64, source, types.uint64, types.uint64), generate


@intrinsic
def find_byte(_: object, data: types.Array, byte: types.Type, start: types.Type, stop: types.Type) -> Typed:
    """The index of the first `byte` in `data[start:stop]`, or `stop`: the C library's vectorised memchr."""

    def generate(context: BaseContext, builder: ir.IRBuilder, signature: Signature, args: Values) -> ir.Value:
        word, pointer = ir.IntType(64), cgutils.voidptr_t
        shape = ir.FunctionType(pointer, [pointer, ir.IntType(32), word])
        memchr = cgutils.get_or_insert_function(builder.module, shape, "memchr")
        origin = _address(context, builder, data, args[0], args[2])
        found = builder.call(memchr, [origin, args[1], builder.sub(args[3], args[2])])
        distance = builder.sub(builder.ptrtoint(found, word), builder.ptrtoint(origin, word))
        return builder.select(cgutils.is_null(builder, found), args[3], builder.add(args[2], distance))

    return types.int64(data, types.int32, types.int64, types.int64), generate
