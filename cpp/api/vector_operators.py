"""`dst = src0 + src1` and its kin, which work on whole tensors."""

from collections.abc import Callable
from typing import Any, Final

from ascemu import lang
from ascemu.cpp.family import Family

api = Family("ascemu")

_OPERATORS: Final[dict[str, Callable[..., Any] | lang.CMPMODE]] = {
    "+": lang.add,
    "-": lang.sub,
    "*": lang.mul,
    "/": lang.div,
    "&": lang.bitwise_and,
    "|": lang.bitwise_or,
    **dict(zip(("<", ">", "==", "<=", ">=", "!="), lang.CMPMODE, strict=True)),
}


def _apply(number: int, dst: lang.LocalTensor, src0: lang.LocalTensor, src1: lang.LocalTensor) -> None:
    operation = list(_OPERATORS.values())[number]
    if isinstance(operation, lang.CMPMODE):
        lang.compare(dst, src0, src1, operation, src0.get_size())
        return
    if operation in (lang.bitwise_and, lang.bitwise_or) and dst.dtype in (lang.int32, lang.uint32):
        dst, src0, src1 = (tensor.reinterpret_cast(lang.uint16) for tensor in (dst, src0, src1))
    operation(dst, src0, src1, dst.get_size())


api.function("template <class D, class S> void ascemu_apply(int number, const D& dst, const S& a, const S& b)", _apply)
api.within("AscendC").text(
    """template <class Tensor> struct TensorExpression {
        using ascemu_expression = void;
        using Operand = ascemu::Located<Tensor>;
        int number;
        Tensor first;
        Operand second;
        template <class D> void into(const D& dst) const
        { ascemu::ascemu_apply(number, dst, first, second.value, second.site); }
    };"""
    + "".join(
        f"""template <class T> TensorExpression<LocalTensor<T>> operator{symbol}(
            const LocalTensor<T>& a, typename TensorExpression<LocalTensor<T>>::Operand b)
        {{ return {{{number}, a, b}}; }}"""
        for number, symbol in enumerate(_OPERATORS)
    ),
    names=["LocalTensor"],
)
