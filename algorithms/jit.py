"""The decorator for every Numba kernel.

Numba's own cache watches only a kernel's file, so it keeps old code after an edit to a callee
in another file. Here the cache folder is named after all the source that a kernel can reach.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.compiler_lock import global_compiler_lock

from raterlab.algorithms.compiling import compiling
from raterlab.algorithms.sources import cache_folder, imported_by, source_digest

Function = TypeVar("Function", bound=Callable[..., Any])

log = logging.getLogger(__name__)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """Compile a function on first use, release the GIL in it, and cache it on disk.

    Division by zero gives infinity or NaN, as in NumPy. `options` go to `numba.njit`.
    """
    if function is None:
        return partial(kernel, **options)
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    folder = _kernel_folder(function.__module__)
    config = cast(Any, numba.config)
    users_folder, config.CACHE_DIR = config.CACHE_DIR, str(folder)
    try:
        compiled = numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
    finally:
        config.CACHE_DIR = users_folder
    compiled.compile = partial(_compile_once, compiled.compile, folder / function.__name__)
    return compiled


@cache
def _kernel_folder(module: str) -> Path:
    return cache_folder() / "kernels" / source_digest(imported_by([module]))


def _compile_once(compile_kernel: Callable[[Any], Any], stem: Path, signature: Any) -> Any:
    """Take turns with other processes, so that one compiles and the rest load its result."""
    from filelock import FileLock

    if not any(stem.parent.glob(f"*/*.{stem.name}-*.nbi")):
        _explain_wait()
    # Numba's lock comes first, or two threads could each hold the lock the other needs.
    with global_compiler_lock, compiling():
        # With a full disk the lock or the saving fails, and the kernel is needed all the same.
        with suppress(OSError), FileLock(f"{stem}.lock", is_singleton=True):
            return compile_kernel(signature)
        return compile_kernel(signature)


@cache
def _explain_wait() -> None:
    log.info("Compiling kernels for this machine. This happens once; later runs start at once.")
