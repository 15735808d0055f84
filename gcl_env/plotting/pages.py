"""HTML pages from the templates beside this file. Each is one file, with its scripts and data inside."""

import gzip
import json
from base64 import b64encode
from pathlib import Path

import jinja2
import numpy as np
from plotly.offline import get_plotlyjs

TEMPLATES = Path(__file__).with_name("templates")
_TYPED_ARRAYS = {"int8": "Int8Array", "int16": "Int16Array", "int32": "Int32Array", "float32": "Float32Array"}


def fill(template: Path, data: object, scripts: list[Path], **values: object) -> str:
    """The page calls `main(data)`, which one of the `scripts` defines. Users' text goes in `data` or `values`."""
    loader = jinja2.FileSystemLoader([template.parent, TEMPLATES])
    pages = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined)
    own = [path.read_text("utf-8") for path in (TEMPLATES / "page.js", TEMPLATES / "charts.js", *scripts)]
    packed = b64encode(gzip.compress(as_json(data).encode(), compresslevel=3, mtime=0)).decode()
    return pages.get_template(template.name).render(values, scripts=[get_plotlyjs(), *own], data=packed)


def as_json(data: object) -> str:
    """What `parse` in page.js reads. Arrays arrive flat and typed, and may hold NaN and infinity."""
    return json.dumps(data, default=_plain, allow_nan=False, separators=(",", ":"))


def _plain(value: object) -> object:
    if isinstance(value, np.generic):
        return value.item()
    array = np.asarray(value)
    kind = _TYPED_ARRAYS.get(array.dtype.name, "Float64Array")
    content = (array.astype(float) if kind == "Float64Array" else array).tobytes()
    return {"typedArray": kind, "base64": b64encode(content).decode()}
