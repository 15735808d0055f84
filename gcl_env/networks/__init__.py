"""Where a society's first graph comes from."""

import os
from typing import Any

import numpy as np

from gcl_env.core.options import Catalog
from gcl_env.core.paths import user_path
from gcl_env.networks.base import Network
from gcl_env.networks.generators import named
from gcl_env.networks.listing import Listing, list_matrix, list_networkx
from gcl_env.networks.own import File, FromFunction, Given, InMemory
from gcl_env.networks.well_mixed import WellMixed

__all__ = ["NETWORKS", "File", "Given", "Network"]


def _other_forms(value: Any) -> Network | None:
    if isinstance(value, str | os.PathLike):
        return File(path=value) if _is_path(value) else None
    if callable(value):
        return FromFunction(value)
    listing = _list_object(value)
    return None if listing is None else InMemory(listing)


def _list_object(value: Any) -> Listing | None:
    if isinstance(value, np.ndarray):
        return list_matrix(value, "matrix")

    import networkx
    from scipy.sparse import issparse

    if isinstance(value, networkx.Graph):
        return list_networkx(value, "networkx graph")
    if issparse(value):
        return list_matrix(value, "sparse matrix")

    import pandas as pd

    from gcl_env.networks.tables.reading import read_frame

    return read_frame(value) if isinstance(value, pd.DataFrame) else None


def _is_path(value: str | os.PathLike[str]) -> bool:
    """Other text is taken for a misspelled name."""
    if not isinstance(value, str) or os.path.isfile(user_path(value)):
        return True
    return "=" not in value and any(sign in value for sign in "./\\")


NETWORKS = Catalog(
    "network",
    Network,
    named.SmallWorld,
    named.ScaleFree,
    named.Lattice,
    named.Communities,
    named.Random,
    named.RandomRegular,
    named.Complete,
    named.Star,
    WellMixed,
    File,
    adapt=_other_forms,
)
