"""How kernels are compiled.

Many cloud machines guard against Spectre by making each load wait until the addresses of all
earlier stores are known. So the hottest loops load several entries before they store any, which
is up to four times faster there.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias, TypeVar, cast

import llvmlite.ir
import numba
import numpy as np
import numpy.typing as npt
from numba.core import event
from numba.core.cgutils import get_or_insert_function, int32_t, voidptr_t
from numba.extending import intrinsic

from tpp_spark.progress import compiling

Array: TypeAlias = npt.NDArray[Any]
Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and keep the machine code on disk for later runs.

    Numba's cache does not notice a change in another file, so kernels call only kernels of their
    own module. Index arrays are unsigned, which spares the check for negative indices.
    """
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        # As Python, to debug or to measure coverage. Hashes and cursors wrap around on purpose.
        return np.errstate(all="ignore")(function)
    njit = partial(numba.njit, function, nogil=True, error_model="numpy")
    try:
        compiled: Any = njit(cache=True)
        # For a zip, Numba would find out that its folder is read-only only at the first call.
        compiled._cache._impl.locator.ensure_cache_path()
    except (OSError, RuntimeError):
        compiled = njit(cache=False)
    # Travel to executors by name. Numba's own pickle would have each compile it anew.
    compiled.__reduce_ex__ = lambda _: function.__name__
    return cast(Function, compiled)


class _Progress(event.Listener):
    def on_start(self, _: Any) -> None:
        compiling(1)

    def on_end(self, _: Any) -> None:
        compiling(-1)


event.register("numba:compile", _Progress())


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """In a kernel, start loading `array[index]` into the cache. Any index is safe."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        place = context.cast(builder, arguments[1], index, numba.intp)
        address = builder.bitcast(builder.gep(data, [place]), voidptr_t)
        kind = llvmlite.ir.FunctionType(llvmlite.ir.VoidType(), [voidptr_t, *[int32_t] * 3])
        # For reading, to be kept close, as data.
        hints = [int32_t(0), int32_t(3), int32_t(1)]
        builder.call(
            get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *hints]
        )

    return numba.void(array, index), emit


prefetch: Any = (
    (lambda *_: None) if numba.config.DISABLE_JIT else intrinsic(_prefetch)  # type: ignore[attr-defined]
)
