"""The envs' options, for editors. scripts/write_keywords.py writes this file from their declarations."""

from typing import Any, Literal, TypedDict


class WorldKeywords(TypedDict, total=False):
    size: int
    """Cells along each side of the field. Default: 16."""
    mines: int
    """Number of mines. Default: 10."""
    n_agents: int
    """Number of agents. Default: 1."""
    max_cycles: int
    """Steps in a trial, at most. Default: 30."""
    reward: Literal["immediate", "delayed"]
    """Whether steps on the way pay 1 / (1 + distance). Default: immediate."""
    paid_timeout: bool
    """Whether the step on which time runs out pays as one on the way does. Default: False."""
    agent_sonar: bool | None
    """Whether agents sense one another: true if there are several. Default: None."""
    trials: int
    """Learning trials in a run. Default: 2000."""
    solo_trials: int
    """Further trials without exploration, learning or advice. Default: 0."""


class EnvKeywords(WorldKeywords, total=False):
    render_mode: Literal["human", "rgb_array", "ansi"] | None
    """What render() does. Default: None."""


class BatchKeywords(EnvKeywords, total=False):
    societies: int
    """Number of societies that are stepped together. Default: 1."""
    worlds: Any
    """Worlds from which each society draws one at each reset. Default: None."""
