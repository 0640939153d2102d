"""How our functions are compiled: once, on first use, and cached on disk."""

import contextlib
import zlib
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, get_type_hints

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from ..inputs import Array

# The annotations of an entry point are its one Numba signature. A Matrix may be any block of a
# row-major array. Without this, Numba would compile again for each mix of views and whole arrays.
Matrix = Annotated[Array, types.float64[:, :]]
ReadMatrix = Annotated[Array, types.Array(types.float64, 2, "A", readonly=True)]
Vector = Annotated[Array, types.float64[::1]]
Counter = Annotated[NDArray[np.int64], types.int64[::1]]
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}

# "contract" allows fused multiply-adds. Nothing here lets the compiler assume away NaN or infinity.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}}
# Inner functions allocate nothing, so they skip reference counts, which threads would fight over.
_INNER = _OPTIONS | {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}

Decorator = Callable[[Callable[..., Any]], Any]
njit: Callable[..., Decorator] = numba.njit
inner = njit(**_INNER)
allocating = njit(**_INNER | {"_nrt": True})
# A loop can only use vector instructions if the functions that it calls are inlined.
inlined = njit(**_INNER, forceinline=True)
# A sum can only use them if its terms may be added in any order.
summing = njit(**_INNER | {"fastmath": {"contract", "reassoc"}})

# Numba notices an edit to a cached function's own file, but not to the files of those it calls.
# Putting a checksum of them all in its name keeps an upgrade from running stale code.
_SOURCES = zlib.crc32(b"".join(p.read_bytes() for p in sorted(Path(__file__).parent.glob("*.py"))))


class Entry:
    """A function that Python calls: `entry.compiled(...)`. It runs without the GIL."""

    def __init__(self, function: Callable[..., Any], parallel: bool = False) -> None:
        function.__qualname__ += f"_{_SOURCES:08x}"
        self.function = function
        options = _OPTIONS | {"nogil": True, "parallel": parallel, "no_cfunc_wrapper": True}
        self.dispatcher = njit(**options)(function)

    @cached_property
    def signature(self) -> tuple[Any, ...]:
        """The Numba type of each argument."""
        hints = get_type_hints(self.function, include_extras=True)
        del hints["return"]
        return tuple(_SCALARS.get(hint) or hint.__metadata__[0] for hint in hints.values())

    @cached_property
    def compiled(self) -> Callable[..., Any]:
        """The function, for arguments that fit its signature."""
        return self.compile(self.signature)

    @cached_property
    def address(self) -> int:
        """Where its machine code lies, once it is `compiled`."""
        self.compile(self.signature)
        result = self.dispatcher.overloads[self.signature]
        return int(result.library.get_pointer_to_function(result.fndesc.mangled_name))

    def compile(self, signature: tuple[Any, ...]) -> Callable[..., Any]:
        """Return the function with machine code for these types, from the cache if it is there."""
        if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
            raise RuntimeError("gprlearn.GPR needs Numba's compiler. Use gprlearn.reference.GPR.")
        with numba.core.compiler_lock.global_compiler_lock:
            if not self.dispatcher.signatures:
                with contextlib.suppress(RuntimeError):  # no folder at all is writable
                    self.dispatcher.enable_caching()
            self.dispatcher.disable_compile(False)
            self.dispatcher.compile(signature)
            self.dispatcher.disable_compile()
        return self.dispatcher  # type: ignore[no-any-return]
