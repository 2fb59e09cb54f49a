"""Numba's compiler, made to give up where its answer could differ from Python's. The rule then runs in Python.

Numba's whole numbers wrap round at 64 bits, its `2 ** -1` is 0, and a variable that was never set holds any value.
"""

import operator
from typing import Any

from llvmlite import ir as llvm
from numba import types
from numba.core import analysis, compiler, compiler_machinery, ir, ir_utils, lowering, typed_passes, untyped_passes

from ....engine.jit import inlined


def _overflows(instruction: str) -> Any:
    return lambda builder, left, right: builder.extract_value(getattr(builder, instruction)(left, right), 1)


def _shifts_too_far(builder: Any, number: Any, places: Any) -> Any:
    return builder.icmp_unsigned(">", places, places.type(63))


def _shifts_bits_out(builder: Any, number: Any, places: Any) -> Any:
    within = builder.and_(places, places.type(63))
    loses_bits = builder.icmp_signed("!=", builder.ashr(builder.shl(number, within), within), number)
    return builder.or_(_shifts_too_far(builder, number, places), loses_bits)


def _is_fractional_or_huge(builder: Any, base: Any, exponent: Any) -> Any:
    real = llvm.DoubleType()
    power, size = (builder.module.declare_intrinsic(name, [real]) for name in ("llvm.pow", "llvm.fabs"))
    result = builder.call(size, [builder.call(power, [builder.sitofp(base, real), builder.sitofp(exponent, real)])])
    is_negative = builder.icmp_signed("<", exponent, exponent.type(0))
    return builder.or_(is_negative, builder.fcmp_unordered(">", result, real(2.0**62)))


_DOUBTS = {
    operator.add: _overflows("sadd_with_overflow"),
    operator.sub: _overflows("ssub_with_overflow"),
    operator.mul: _overflows("smul_with_overflow"),
    operator.lshift: _shifts_bits_out,
    operator.rshift: _shifts_too_far,
    operator.pow: _is_fractional_or_huge,
}


class _CheckedArithmetic(lowering.Lower):
    def lower_binop(self, result: Any, expression: Any, operation: Any) -> Any:
        operands = [(variable, self.typeof(variable.name)) for variable in (expression.lhs, expression.rhs)]
        if operation in _DOUBTS and all(isinstance(kind, types.Integer | types.Boolean) for _, kind in operands):
            numbers = [self.context.cast(self.builder, self.loadvar(v.name), kind, types.int64) for v, kind in operands]
            with self.builder.if_then(_DOUBTS[operation](self.builder, *numbers), likely=False):
                self.return_exception(ArithmeticError)
        return super().lower_binop(result, expression, operation)


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _CheckedLowering(typed_passes.BaseNativeLowering):
    _name = "glt_env_checked_lowering"  # type: ignore[assignment]
    lowering_class = _CheckedArithmetic


@inlined
def _require_set(is_set: bool) -> None:
    if not is_set:
        raise UnboundLocalError


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _CheckedVariables(compiler_machinery.FunctionPass):
    """Gives a flag to each variable that some path reads before it is set."""

    _name = "glt_env_checked_variables"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        blocks = state.func_ir.blocks
        uses, entry = analysis.compute_use_defs(blocks), blocks[min(blocks)]
        live = analysis.compute_live_map(analysis.compute_cfg_from_blocks(blocks), blocks, uses.usemap, uses.defmap)
        flags = {name: entry.scope.make_temp(entry.loc) for name in sorted(live[min(blocks)])}
        for block in blocks.values():
            block.body = [step for statement in block.body for step in _with_flags(statement, flags, entry.scope)]
        entry.body[:0] = [ir.Assign(ir.Const(False, entry.loc), flag, entry.loc) for flag in flags.values()]
        state.func_ir._definitions = ir_utils.build_definitions(blocks)
        return bool(flags)


def _with_flags(statement: Any, flags: dict[str, Any], scope: Any) -> list[Any]:
    place, steps = statement.loc, []
    read = [variable.name for variable in statement.list_vars()]
    target = statement.target.name if isinstance(statement, ir.Assign) else None
    if target:
        read.remove(target)
    for name in filter(flags.__contains__, read):
        check, result = scope.make_temp(place), scope.make_temp(place)
        steps.append(ir.Assign(ir.Global("_require_set", _require_set, place), check, place))
        steps.append(ir.Assign(ir.Expr.call(check, [flags[name]], (), place), result, place))
    steps.append(statement)
    if target in flags:
        steps.append(ir.Assign(ir.Const(True, place), flags[target], place))
    return steps


class RuleCompiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_CheckedVariables, untyped_passes.InlineClosureLikes)
        passes.passes = [
            (_CheckedLowering if step is typed_passes.NativeLowering else step, words) for step, words in passes.passes
        ]
        passes.finalize()
        return [passes]

    def compile_extra(self, function: Any) -> Any:
        """Numba buries a helper's error in its caller's, so each is noted here, the innermost first."""
        try:
            return super().compile_extra(function)
        except Exception as error:
            failures.append(error)
            raise


failures: list[Exception] = []
