"""Where a society's first graph comes from."""

import os
from typing import Any

from gcl_env.config.options import Catalog
from gcl_env.config.paths import user_path
from gcl_env.networks.base import Network
from gcl_env.networks.generators import named as generators
from gcl_env.networks.listing import list_matrix, list_networkx
from gcl_env.networks.own import File, FromFunction, Given, InMemory
from gcl_env.networks.well_mixed import WellMixed

__all__ = ["NETWORKS", "File", "Given", "Network"]


def _other_forms(value: Any) -> Network | None:
    if isinstance(value, str | os.PathLike):
        return File(path=value) if _is_path(value) else None
    if callable(value):
        return FromFunction(value)

    import networkx
    from scipy.sparse import issparse

    if isinstance(value, networkx.Graph):
        return InMemory(list_networkx(value, "networkx graph").to_graph())
    return InMemory(list_matrix(value, "sparse matrix").to_graph()) if issparse(value) else None


def _is_path(value: str | os.PathLike[str]) -> bool:
    """Other text is taken for a misspelled name."""
    if not isinstance(value, str) or os.path.isfile(user_path(value)):
        return True
    return "=" not in value and any(sign in value for sign in "./\\")


NETWORKS = Catalog(
    "network",
    Network,
    generators.SmallWorld,
    generators.ScaleFree,
    generators.Lattice,
    generators.Communities,
    generators.Random,
    generators.RandomRegular,
    generators.Complete,
    generators.Star,
    WellMixed,
    File,
    adapt=_other_forms,
)
