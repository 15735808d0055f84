"""Calling a torch module, also a scripted, compiled or wrapped one. Nothing here imports torch."""

import sys
from collections.abc import Callable
from inspect import Parameter
from typing import Any

import numpy as np

from gcl_env.core.user_code.signatures import signature


def takes_tensors(model: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(model, torch.nn.Module | torch.jit.ScriptFunction)


def parameters_of(model: Any) -> list[Parameter]:
    """Those of a function or a module. If Python cannot tell them, they are `*args`."""
    function = getattr(model, "forward", model) if takes_tensors(model) else model
    if takes_tensors(model) and hasattr(function, "schema"):
        return [_as_parameter(each) for each in function.schema.arguments if each.name != "self"]
    try:
        parameters = list(signature(function).parameters.values())
    except ValueError:
        return [Parameter("args", Parameter.VAR_POSITIONAL)]
    # Torch's own wrappers, such as DataParallel and that of torch.compile, pass everything on to their one child.
    passes_on = type(model).__module__.startswith("torch.") and parameters[0].kind is Parameter.VAR_POSITIONAL
    return parameters_of(*model.children()) if passes_on and len([*model.children()]) == 1 else parameters


def evaluated(model: object, call: Callable[[Callable[[object], object]], object]) -> Any:
    """Make the call without gradients, dropout and the like. It gets what turns arrays into the model's tensors."""
    torch = sys.modules["torch"]
    in_training = [part for part in getattr(model, "modules", tuple)() if getattr(part, "training", False)]
    floats = (weights for weights in getattr(model, "parameters", tuple)() if weights.is_floating_point())
    like = next(floats, torch.empty(0))

    def as_tensor(value: object) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        return torch.from_numpy(value).to(like if value.dtype.kind == "f" else like.device)

    try:
        for part in in_training:
            part.training = False
        with torch.no_grad():
            return call(as_tensor)
    finally:
        for part in in_training:
            part.training = True


def as_array(output: Any) -> np.ndarray:
    if hasattr(output, "detach"):  # NumPy has no bfloat16.
        return (output.double() if output.is_floating_point() else output).detach().cpu().numpy()
    return np.asarray(output)


def _as_parameter(argument: Any) -> Parameter:
    default = argument.default_value if argument.has_default_value() else Parameter.empty
    return Parameter(argument.name, Parameter.POSITIONAL_OR_KEYWORD, default=default)
