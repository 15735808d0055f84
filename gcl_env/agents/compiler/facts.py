"""How a world tells compiled agents what they know."""

from dataclasses import dataclass, field


@dataclass
class Facts:
    """For each attribute of `me` and of a link, the path of the view's attribute that holds it.

    A key of `own` or `link` may hold one dot, as "traits.tag" does for `me.traits.tag` or `link.traits.tag`.
    """

    shared: dict[str, str]
    """Those of `me` that are the same for all."""
    own: dict[str, str]
    link: dict[str, str]
    optional: set[str]
    """The keys for which -1 stands for None."""
    first_link_action: int | None
    """The second part of an action that moves the agent's first link, or None if actions have no second part."""
    one_link: dict[str, str] = field(default_factory=dict)
    """Those of `me` that are one of its links. The view has its place among them, or -1 for None."""

    @property
    def names(self) -> set[str]:
        return {key.rpartition(".")[2] for key in self.shared | self.own | self.link | self.one_link}
