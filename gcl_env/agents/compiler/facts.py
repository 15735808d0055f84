"""How a world tells compiled agents what they know."""

from typing import NamedTuple


class Facts(NamedTuple):
    """For each attribute of `me` and of a link, the view's attribute that holds it."""

    shared: dict[str, str]
    """Those of `me` that are the same for all."""
    own: dict[str, str]
    link: dict[str, str]
    optional: set[str]
    """The attributes in which -1 stands for None."""
    first_link_action: int | None
    """The second part of an action that moves the agent's first link, or None if actions have no second part."""
