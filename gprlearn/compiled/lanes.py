"""`Lanes`: a dozen or so floats that stay in vector registers and are worked on as one.

The compiler finds vector instructions for a plain loop by itself, but it keeps that loop's running
totals in memory. Substitution is only fast if they stay in registers, and this type says so.
"""

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.core.registry import cpu_target

from .machine import intrinsic

# Three registers wide: four totals, one operand and one scale then fill the sixteen of AVX2.
_FEATURES = cpu_target.target_context.codegen().magic_tuple()[2]
_REGISTER = ir.VectorType(ir.DoubleType(), 8 if "+avx512f" in _FEATURES else 4)
_LANES = ir.ArrayType(_REGISTER, 3)
WIDTH = _LANES.count * _REGISTER.count


class Lanes(types.Type):
    """The Numba type of WIDTH floats."""

    def __init__(self) -> None:
        super().__init__("Lanes")


@extending.register_model(Lanes)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        super().__init__(manager, kind, _LANES)


def _row(context: Any, builder: Any, kind: Any, panel: Any, i: Any) -> Any:
    """Return a pointer to panel[i]."""
    first = context.make_array(kind)(context, builder, panel).data
    return builder.gep(builder.bitcast(first, _LANES.as_pointer()), [i])


def _times(builder: Any, scale: Any, z: Any) -> list[Any]:
    """Return the registers of scale * z."""
    first = builder.insert_element(_REGISTER(ir.Undefined), scale, cgutils.int32_t(0))
    zeros = ir.VectorType(cgutils.int32_t, _REGISTER.count)(None)
    spread = builder.shuffle_vector(first, first, zeros)
    return [builder.fmul(spread, r, flags=["contract"]) for r in cgutils.unpack_tuple(builder, z)]


@intrinsic
def load(typing: Any, panel: Any, i: Any) -> Any:
    """Return panel[i], from a panel that is WIDTH wide."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_row(context, builder, panel, *arguments), align=8)

    return Lanes()(panel, types.int64), write


@intrinsic
def column(typing: Any, B: Any, i: Any) -> Any:
    """Return B[:WIDTH, i]. If B has fewer rows, the spare lanes repeat its last."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        block = context.make_array(B)(context, builder, arguments[0])
        rows, stride = (
            builder.extract_value(block.shape, 0),
            builder.extract_value(block.strides, 0),
        )
        top, last = builder.gep(block.data, [arguments[1]]), builder.sub(rows, rows.type(1))
        registers = [_REGISTER(ir.Undefined)] * _LANES.count
        for q in range(WIDTH):
            row = builder.select(builder.icmp_signed("<", last, rows.type(q)), last, rows.type(q))
            entry = builder.gep(top, [builder.mul(row, builder.ashr(stride, stride.type(3)))])
            r, lane = divmod(q, _REGISTER.count)
            registers[r] = builder.insert_element(
                registers[r], builder.load(entry), cgutils.int32_t(lane)
            )
        return cgutils.pack_array(builder, registers)

    return Lanes()(B, types.int64), write


@intrinsic
def store(typing: Any, panel: Any, i: Any, scale: Any, z: Any) -> Any:
    """Set panel[i] = scale * z, and return that."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        product = cgutils.pack_array(builder, _times(builder, *arguments[2:]))
        builder.store(product, _row(context, builder, panel, *arguments[:2]), align=8)
        return product

    return Lanes()(panel, types.int64, types.float64, Lanes()), write


@intrinsic
def less(typing: Any, total: Any, scale: Any, z: Any) -> Any:
    """Return total - scale * z."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        totals = cgutils.unpack_tuple(builder, arguments[0])
        pairs = zip(totals, _times(builder, *arguments[1:]), strict=True)
        return cgutils.pack_array(builder, [builder.fsub(*p, flags=["contract"]) for p in pairs])

    return Lanes()(Lanes(), types.float64, Lanes()), write
