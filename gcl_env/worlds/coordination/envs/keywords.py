"""The envs' options, for editors. scripts/write_keywords.py writes this file from their declarations."""

from typing import Any, Literal, TypedDict


class WorldKeywords(TypedDict, total=False):
    network: Any
    """The first graph, drawn anew for each run. Default: small_world."""
    weighted: bool
    """Keep the weights of a graph or file: a link pays its weight times the payoff. Default: False."""
    game: Any
    """What a link pays for each pair of actions. Default: coordination."""
    encounters: Literal["all", "pairs"]
    """Whether a round is against all neighbors, or in random pairs. Default: all."""
    sees_partner: bool
    """In pairs, agents see whom they will play; there is no inherited round. Default: False."""
    n_actions: int | None
    """Number of actions: 10, or the size of the game. Default: None."""
    max_cycles: int
    """Generations in an episode. Default: 100."""
    initial_behavior: Any
    """Founders' behaviors, instead of a uniform draw. Default: None."""
    reproduction: bool
    """Whether agents have children. Default: True."""
    birth_rate: float
    """Factor on each agent's chance of a child. Default: 1.0."""
    mutation_rate: float
    """Chance that a child's behavior, or a part of a strategy, mutates. Default: 0.01."""
    attachment: Any
    """Whom a child is linked to. Default: local."""
    max_agents: int | None
    """Population at which births stop: n + max(n, ceil(4 · birth_rate · max_cycles)). Default: None."""
    max_edges: int
    """Number of edges at which births stop. Default: 1000000."""
    death_rate: float
    """Chance that an agent dies at the end of a generation. Default: 0.0."""
    successor: Literal["none", "stranger", "child"]
    """Who takes a dead agent's place and links. Default: none."""
    rewiring: Any
    """How agents move their links. Default: off."""
    imitation: Any
    """How agents copy their neighbors. Default: all_neighbors."""
    imitation_noise: float
    """K of the Fermi rule; 0 copies only the better paid. Default: 0.1."""
    transmission: Literal["action", "strategy"]
    """What imitation passes on: the action alone, or also the learner and the heritable traits. Default: action."""
    selection_every: int
    """Births and imitation happen only every so many generations. Default: 1."""
    traits: Any
    """Numbers that each agent carries. Default: None."""
    payoff_memory: Literal["generation", "lifetime"]
    """How long payoffs add up in E. Default: generation."""
    habit: float
    """Chance of playing one's behavior instead of the action given. Default: 0.0."""
    tremble: float
    """Chance of playing a uniform action instead of the one given. Default: 0.0."""
    events: Any
    """Options that change from the start of a generation on. Default: None."""
    private_labels: bool
    """Each agent names the actions through its own secret permutation. Default: False."""
    link_order: Literal["random", "nodes"]
    """Order of the links that an agent gains at one moment: drawn from the seed, or by node number. Default: random."""
    label_seed: int | None
    """Gives the founders the same private labels in every episode and run. Default: None."""
    observation: Any
    """What an observation holds. Default: summary."""
    edge_index: bool
    """Whether views and envs show who is linked to whom, which is not local knowledge. Default: False."""
    roster: Literal["growing", "fixed"]
    """Whether envs list agents from birth, or every slot always. Default: growing."""
    record_nodes: bool | None
    """Keep each node's last action in the results: on for your own graph or file. Default: None."""


class EnvKeywords(WorldKeywords, total=False):
    render_mode: Literal["human", "rgb_array", "ansi"] | None
    """What render() does. Default: None."""
    reward: Any
    """The round's payoff summed or averaged over an agent's games, or the society's consensus. Default: sum."""
    others: Any
    """A mixed society, in which you play one group. Default: None."""
    group: int
    """The group of others that you play in place of its learner. Default: 0."""


class SingleAgentKeywords(WorldKeywords, total=False):
    render_mode: Literal["human", "rgb_array", "ansi"] | None
    """What render() does. Default: None."""
    reward: Any
    """The round's payoff summed or averaged over an agent's games, or the society's consensus. Default: sum."""
    others: Any
    """Who plays the other agents. Default: collective_q."""
    agent: int | None
    """Number of the founder that you play; the first that is no zealot. Default: None."""


class BatchKeywords(EnvKeywords, total=False):
    societies: int
    """Number of societies that are stepped together. Default: 1."""
    worlds: Any
    """Worlds from which each society draws one at each reset. Default: None."""
