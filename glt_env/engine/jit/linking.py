"""Compiling the functions that kernels call, as cheaply as Numba allows.

Numba's own `register_jitable` optimises each function and makes machine code for it, once for every mix of integer
types that it is called with, and then does both again inside the kernel. That is most of a first start. Here a
function is translated once, with every signed integer as an int64, and only the finished kernel is optimised.
"""

import inspect
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba import types
from numba.core import compiler
from numba.core.registry import cpu_target
from numba.core.typing.templates import AbstractTemplate, fold_arguments, infer_global
from numba.extending import lower_builtin

from .interrupts import safe_point

Translator = Callable[[tuple[types.Type, ...]], Any]
"""Gives Numba's result for a function, for some types of its arguments."""

_TRANSLATORS: dict[Callable[..., object], Translator] = {}


def register_helper(function: Callable[..., object], pipeline: type = compiler.Compiler, **flags: Any) -> Translator:
    """Let compiled code call a plain Python function. `flags` are those of Numba's compiler."""
    translated = cache(partial(_translate, function, pipeline=pipeline, **flags))
    _register(function, translated)
    return translated


def register_choice(name: Callable[..., object], by_record: Mapping[np.dtype[Any], Callable[..., object]]) -> None:
    """Let a call of `name` be one of the helper that goes with the type of its record. No other is translated."""

    def translated(argument_types: tuple[types.Type, ...]) -> Any:
        record = next(given for given in argument_types if isinstance(given, types.Record))
        return _TRANSLATORS[by_record[record.dtype]](argument_types)

    _register(name, translated)


def _register(function: Callable[..., object], translated: Translator) -> None:
    _TRANSLATORS[function] = translated
    parameters = inspect.signature(function)

    class Typing(AbstractTemplate):
        key = function

        def generic(self, args: tuple[types.Type, ...], keywords: dict[str, types.Type]) -> Any:
            argument_types = fold_arguments(
                parameters,
                args,
                keywords,
                normal_handler=lambda index, parameter, given: _widened(given),
                default_handler=lambda index, parameter, default: numba.typeof(default),
                stararg_handler=lambda index, parameter, rest: types.StarArgTuple(tuple(map(_widened, rest))),
            )
            return translated(argument_types).signature.replace(pysig=parameters)

    infer_global(function, types.Function(Typing))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        result = translated(tuple(signature.args))
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, args)


class KernelCompiler(compiler.Compiler):
    """Makes a kernel's helpers private to it, so that LLVM can drop their unused arguments and error codes."""

    def compile_extra(self, function: Callable[..., object]) -> Any:
        self.state.library = _new_library(function)
        _keep_helpers_private(self.state.library)
        return super().compile_extra(function)


def _keep_helpers_private(library: Any) -> None:
    library.enable_object_caching()
    optimise = library._optimize_final_module

    def optimise_as_a_whole() -> None:
        for linked in library.get_defined_functions():
            if linked.linkage == binding.Linkage.linkonce_odr:
                linked.linkage = binding.Linkage.internal
        safe_point()
        optimise()
        safe_point()

    library._optimize_final_module = optimise_as_a_whole


def _new_library(function: Callable[..., object]) -> Any:
    return cpu_target.target_context.codegen().create_library(function.__qualname__)


def _widened(given: types.Type) -> types.Type:
    plain = types.unliteral(given)
    return types.int64 if plain in types.signed_domain else plain


def _translate(
    function: Callable[..., object], argument_types: tuple[types.Type, ...], pipeline: type, **settings: object
) -> Any:
    """Numba's result for the function, holding LLVM code that is ready to link and no machine code."""
    flags: Any = compiler.Flags()
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    for name, value in settings.items():
        setattr(flags, name, value)

    library = _new_library(function)
    library._optimize_final_module = lambda: None
    library._finalize_final_module = lambda: setattr(library, "_finalized", True)
    contexts = cpu_target.typing_context, cpu_target.target_context
    return compiler.compile_extra(*contexts, function, argument_types, None, flags, {}, library, pipeline)


def linked_library(name: str, module: Any, helper: Any) -> Any:
    """Machine code for an LLVM module that calls a translated helper."""
    library = cpu_target.target_context.codegen().create_library(name)
    _keep_helpers_private(library)
    library.add_ir_module(module)
    library.add_linking_library(helper.library)
    library.finalize()
    return library
