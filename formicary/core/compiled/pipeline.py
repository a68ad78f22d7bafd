"""Less work for LLVM. numba would optimise every function twice and make machine code of it, and do all that
again in each of its callers. Here that happens once, in the kernel."""

import types
from typing import Any

from numba.core import codegen, compiler


class _Library(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration and not function.name.startswith("_ZN7cpython"):
                manager, builder = self._codegen._function_pass_manager()
                manager.run(function, builder)


class _KernelLibrary(_Library):
    def _optimize_final_module(self) -> None:
        """Without the first pass, which is there to drop reference counts."""
        manager, builder = self._codegen._module_pass_manager()
        manager.run(self._final_module, builder)


class _InnerLibrary(_Library):
    """It is only ever linked into others."""

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        self._ensure_finalized()
        return 0

    @property
    def codegen(self) -> Any:
        """numba would store a pointer to Python objects in the machine code, of which there is none."""
        return types.SimpleNamespace(set_env=lambda *_: None) if self._finalized else self._codegen


class Pipeline(compiler.Compiler):
    def compile_extra(self, function: Any) -> Any:
        kind = _InnerLibrary if self.state.flags.no_cpython_wrapper else _KernelLibrary
        self.state.library = kind(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)
