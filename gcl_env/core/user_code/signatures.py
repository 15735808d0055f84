"""Reading users' signatures and annotations, which from Python 3.14 on may name what is not defined."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

if sys.version_info >= (3, 14):
    from annotationlib import Format

    def signature(function: Callable[..., object]) -> inspect.Signature:
        return inspect.signature(function, annotation_format=Format.FORWARDREF)

    def annotations_of(kind: type) -> dict[str, Any]:
        return inspect.get_annotations(kind, format=Format.FORWARDREF)

else:
    signature, annotations_of = inspect.signature, inspect.get_annotations
