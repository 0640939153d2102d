"""Save and load models, as JSON that holds numbers and names and never code.

A file holds the hyperparameters and the training data, from which the model is learned again.
Version 1 must stay readable for good: a change of layout is a new version beside it.
"""

import hashlib
import json
from collections.abc import Hashable, Iterable
from os import PathLike
from typing import Any

import numpy as np

from .. import kernels as built_in
from ..inputs import Array
from ..interface import BaseGPR
from ..kernels import Composite, Custom, Kernel
from ..reference import kernel_value
from .table import read_file
from .writing import write_file

FORMAT, VERSION = "gprlearn model", 1
_PARTS = ("RBF", "Matern", "RationalQuadratic", "Periodic", "Linear", "Constant")
_COMPOSITES = ("Sum", "Product")


def save(thing: Any, path: str | PathLike[str]) -> None:
    """Write a model, or the result of `tune`, to a file that `load` reads."""
    is_fit = not isinstance(thing, BaseGPR)
    content = {"model": _describe(thing.best if is_fit else thing)}
    if is_fit:
        content["fit"] = thing.state()
    header = {"format": FORMAT, "version": VERSION, "checksum": _checksum(content)}
    write_file(path, json.dumps(header | content) + "\n")


def load(path: str | PathLike[str], kernels: Any = ()) -> Any:
    """Return the model or the fit that `save` wrote to a file.

    No code is stored, so a model with kernels of your own needs them again, as in
    `load(path, kernels=[Triangle])`.
    """
    content = read_saved(path)  # first, so that a wrong file is refused without waiting for Numba
    from ..model import GPR

    model = build_model(content, GPR, kernels)
    if "fit" not in content:
        return model
    from ..tuning import Fit

    return Fit.from_state(model, content["fit"])


def read_saved(path: str | PathLike[str]) -> dict[str, Any]:
    """Return a saved file's content, once it is known to be whole and of a known version."""
    try:
        content = json.loads(read_file(path))
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict) or content.pop("format", None) != FORMAT:
        raise ValueError(
            f"{path} is damaged, or is not a saved gprlearn model. Give a file that save wrote."
        )
    version, checksum = content.pop("version", None), content.pop("checksum", None)
    if isinstance(version, int) and version > VERSION:
        raise ValueError(
            f"{path} was saved by a newer gprlearn, in format {version}; this one reads up to "
            f"format {VERSION}. Upgrade gprlearn."
        )
    if version != VERSION or checksum != _checksum(content):
        raise ValueError(
            f"{path} is damaged or was edited: its checksum does not match. "
            "Use an intact copy, or learn and save the model again."
        )
    return content


def build_model(content: dict[str, Any], model_class: Any, kernels: Any = ()) -> Any:
    """Return a saved file's model, on the fast path or the reference path."""
    record, data = content["model"], content["model"]["data"]
    kernel = _build_kernel(record["kernel"], _custom_classes(kernels))
    model = model_class(kernel=kernel, noise=record["noise"], mean=record["mean"])
    if data is None:
        return model
    if data["probe"] and not np.allclose(
        _probe(kernel, np.array(data["X"])), data["probe"], rtol=1e-9, atol=0
    ):
        raise ValueError(
            f"{kernel!r} gives other values than it did when the model was saved. "
            "Pass the custom kernel as it was then, or learn the model again."
        )
    model.learn(data["X"], data["y"], data["noise"])
    if data["names"] is not None:
        model._data = model._data._replace(names=_as_label(data["names"]))
    return model


def _checksum(content: dict[str, Any]) -> str:
    # It is taken of the values, so that line ends and indentation are free to change.
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def _describe(model: BaseGPR) -> dict[str, Any]:
    record = {"kernel": _describe_kernel(model.kernel), "noise": model._noise, "mean": model.mean}
    if (data := model._data) is None:
        return record | {"data": None}
    has_custom = any(isinstance(part, Custom) for part in model.kernel.parts)
    stored = {
        "names": None if data.names is None else _describe_label(data.names),
        "X": data.X.tolist(),
        "y": data.y.tolist(),
        "noise": data.noise.tolist() if data.per_row else None,
        "probe": _probe(model.kernel, data.X) if has_custom else None,
    }
    return record | {"data": stored}


def _probe(kernel: Kernel, X: Array) -> list[float]:
    """Return a few of a kernel's values, by which a changed formula can be noticed."""
    rows = [*X[:4], *X[4 :: max(len(X) // 4, 1)]]
    return [kernel_value(kernel, a, b) for i, a in enumerate(rows) for b in rows[i:]]


def _describe_kernel(kernel: Kernel) -> dict[str, Any]:
    name = type(kernel).__name__
    if isinstance(kernel, Composite):
        return {"type": name, "of": [_describe_kernel(k) for k in (kernel.left, kernel.right)]}
    if not isinstance(kernel, Custom) and name not in _PARTS:
        raise TypeError(f"{name} cannot be saved. Make your own kernels with @kernels.custom.")
    role = "custom" if isinstance(kernel, Custom) else "type"
    return {role: name, "arguments": kernel.parts[0].arguments()}


def _build_kernel(record: dict[str, Any], customs: dict[str, type[Custom]]) -> Kernel:
    if (name := record.get("type")) in _COMPOSITES:
        return getattr(built_in, name)(*(_build_kernel(side, customs) for side in record["of"]))
    if name in _PARTS:
        return getattr(built_in, name)(**record["arguments"])
    if (name := record.get("custom", name)) not in customs:
        raise ValueError(
            f"The saved model uses the custom kernel {name}, whose code is not stored. "
            f"Define it in Python, and call gprlearn.load(path, kernels=[{name}])."
        )
    return customs[name](**record["arguments"])


def _custom_classes(kernels: Any) -> dict[str, type[Custom]]:
    classes = []
    for kernel in kernels if isinstance(kernels, Iterable) else [kernels]:
        if isinstance(kernel, Kernel):
            classes += [type(part) for part in kernel.parts]
        elif isinstance(kernel, type) and issubclass(kernel, Kernel):
            classes.append(kernel)  # type: ignore[arg-type]
        else:
            raise TypeError(f"kernels holds {kernel!r}. Give what @kernels.custom made.")
    return {made.__name__: made for made in classes if issubclass(made, Custom)}


def _describe_label(label: Hashable) -> Any:
    if isinstance(label, tuple):
        return [_describe_label(part) for part in label]
    plain = label.item() if isinstance(label, np.generic) else label
    return plain if isinstance(plain, str | int | float | None) else str(plain)


def _as_label(described: Any) -> Any:
    return tuple(map(_as_label, described)) if isinstance(described, list) else described
