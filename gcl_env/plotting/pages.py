"""HTML pages from the templates beside this file."""

from typing import Any

import jinja2

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gcl_env.plotting"), autoescape=True, undefined=jinja2.StrictUndefined
)


def fill(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)
