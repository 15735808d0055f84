"""Telling whether a model that should never learn keeps something from one call to the next."""

from collections import deque
from typing import Any

from gcl_env.isolation.contents import Contents, is_users_class
from gcl_env.isolation.survey import Survey

_OF_TORCH = "_parameters", "_buffers", "_modules"


class Remembered(Contents):
    """The contents that could hold something for each agent: no single number, and nothing that is never read.

    With `live_clients`, the objects that the model uses may keep lists and dicts, as a client does of its requests.
    """

    def __init__(self, value: Any, survey: Survey, model: Any, live_clients: bool = False) -> None:
        self._names, self._model, self._live_clients = survey.attributes, model, live_clients
        super().__init__(None if isinstance(value, int | float) else value, survey.packages)

    def _parts(self, value: Any) -> Any:
        if isinstance(value, type) or not (is_users_class(type(value), self._packages) and hasattr(value, "__dict__")):
            return super()._parts(value)
        is_client = self._live_clients and value is not self._model
        ignored: Any = int | float | str | list | dict | set | deque if is_client else int | float | str
        return {
            name: held
            for name, held in vars(value).items()
            if name in _OF_TORCH or (self._names.reads(name, held) and not isinstance(held, ignored | None))
        }
