"""Many societies of any world, with a slot for each agent. The vector, SB3 and TorchRL envs are views of this."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from gymnasium.spaces import Box

from gcl_env.adapters.episodes import EpisodeSeeds, Rendered, not_running
from gcl_env.adapters.options import EnvOptions, check_reset_options, split_options
from gcl_env.core.errors import InputError, InputTypeError, shown
from gcl_env.core.kernels.arrays import Bools, Floats, Ints
from gcl_env.core.options import Configured, option
from gcl_env.core.seeds import stream_key
from gcl_env.core.world import World

MAX_CELLS = 2_000_000_000
"""Numbers in one step's observations."""


def _checked_worlds(given: object) -> list[Mapping[str, Any]]:
    if not (isinstance(given, list | tuple) and given and all(isinstance(each, Mapping) for each in given)):
        raise InputTypeError(f"worlds must be a list with a dict of options for each world, not {shown(given)}")
    for key in {"render_mode", *BatchOptions.options} & {key for each in given for key in each}:
        raise InputError(f"{key} holds for all of worlds, so give it beside that list")
    return list(given)


class BatchOptions(Configured):
    societies: int = option(1, "number of societies that are stepped together", ge=1, le=1_000_000)
    worlds: list[Mapping[str, Any]] | None = option(
        None, "worlds from which each society draws one at each reset", read=_checked_worlds,
        accepts="a list of dicts, each with the options that are that world's own",
    )  # fmt: skip


class Outcome(NamedTuple):
    """Per slot: what a step brought to the agent that acted there."""

    rewards: Floats
    terminations: Bools
    truncations: Bools


class Batch(Rendered):
    """Society r has the slots from `r * n_slots` on. An empty slot shows zeros, earns nothing and has no end flag."""

    world_class: ClassVar[type[World]]
    options_class: ClassVar[type[EnvOptions]] = EnvOptions
    measure_names: ClassVar[tuple[str, ...]]
    restarts_as_a_whole: ClassVar[bool]
    masks_actions = False
    """Whether `extras()` holds an `action_mask`."""
    observation_parts: dict[str, Any]

    active: Bools
    """Per slot: whether its next action will be played."""
    ended: Bools
    """Per society: whether its episode is over."""

    def __init__(self, refills_at_once: bool = False, **options: object) -> None:
        """`refills_at_once` lets a newborn take a slot in the very step that ends the life of the last holder."""
        own = BatchOptions(**{key: options.pop(key) for key in BatchOptions.options if key in options})
        self.n_societies, self.refills_at_once = own.societies, refills_at_once
        self.worlds = [
            split_options(options | {**each}, self.options_class, self.world_class) for each in own.worlds or [{}]
        ]
        """The env's options and the world, for each world."""
        self.render_mode = self.worlds[0][0].render_mode
        self.seeds: list[int] = []
        """The seed of each society's run."""
        self._seeds = EpisodeSeeds()

    def declare(self, specs: Sequence[Any], state_spaces: Sequence[Box], n_slots: int) -> None:
        """Set the spaces, given those of each world."""
        first = specs[0]
        for place, spec in enumerate(specs):
            if (spec.action_space, spec.observation_space.shape) != (first.action_space, first.observation_space.shape):
                raise InputError(
                    f"one policy cannot play all of worlds: the first has the actions {first.action_space} and "
                    f"observations of {first.observation_space.shape[0]} numbers, but worlds[{place}] has "
                    f"{spec.action_space} and {spec.observation_space.shape[0]}"
                )
        self.observation_space = _covering([spec.observation_space for spec in specs])
        self.action_space = first.action_space
        self.state_space, self.n_slots, self.size = _covering(state_spaces), n_slots, n_slots * self.n_societies
        if self.size * self.observation_space.shape[0] > MAX_CELLS:
            raise InputError(
                f"{self.size:,} slots with observations of {self.observation_space.shape[0]:,} numbers pass the limit "
                f"of {MAX_CELLS:,} numbers in a step: ask for fewer societies or a lower max_agents"
            )
        self.active, self.ended = np.zeros(self.size, bool), np.zeros(self.n_societies, bool)

    @property
    def episode_seed(self) -> int | None:
        """The first society's."""
        return self.seeds[0] if self.seeds else None

    @property
    def max_cycles(self) -> int:
        return max(world.max_cycles for _, world in self.worlds)

    def check_reset_options(self, options: object, *taken: str) -> None:
        known = [*BatchOptions.options, *self.options_class.options, *self.world_class.options]
        check_reset_options(options, known, taken)

    def reset(self, seed: object = None) -> None:
        if seed is None and self.seeds:
            self.restart(np.ones(self.n_societies, bool))
        else:
            self.begin(seed)
        self.refresh_window()

    def begin(self, seed: object) -> None:
        """Start a new run in each society."""
        seeds = self._seeds.take(self.n_societies, seed)
        drawn = np.array([stream_key(seed, "world") % len(self.worlds) for seed in seeds])
        self.start(seeds, drawn)
        self.seeds, self.ended = seeds, np.zeros(self.n_societies, bool)
        self.drawn_worlds = drawn
        """Per society: the place of its world in `worlds`."""

    def step(self, actions: Any, societies: Bools | None = None) -> Outcome:
        """Play the actions of the active slots. A society that had ended begins its next episode instead.

        If `societies` marks only some, the others stay as they are.
        """
        if not self.seeds:
            raise not_running(False)
        outcome = Outcome(np.zeros(self.size), np.zeros(self.size, bool), np.zeros(self.size, bool))
        if societies is None or societies.all():
            self.advance(one_per_slot(actions, self.size), outcome)
        else:
            self.advance_only(societies, one_per_slot(actions, self.size), outcome)
        self.refresh_window()
        return outcome

    def slots_of(self, societies: np.ndarray) -> np.ndarray:
        """An array with an entry for each society, as one with an entry for each slot."""
        return np.repeat(societies, self.n_slots, axis=0)

    def extras(self) -> dict[str, np.ndarray]:
        """Further arrays, with a row for each slot, that agents need in order to act."""
        return {}

    def advance_only(self, societies: Bools, actions: np.ndarray, outcome: Outcome) -> None:
        raise InputError(
            "these societies share one clock, so a step must move all of them or none: "
            "make an env with societies=1 for each that needs its own pace"
        )

    @abstractmethod
    def start(self, seeds: list[int], drawn_worlds: Ints) -> None: ...

    @abstractmethod
    def advance(self, actions: np.ndarray, outcome: Outcome) -> None:
        """Fill in the outcome, and bring `active` and `ended` up to date."""

    @abstractmethod
    def restart(self, societies: Bools) -> None:
        """Begin the next episode of these societies."""

    @abstractmethod
    def observe(self) -> Floats:
        """A new matrix with a row for each slot."""

    @abstractmethod
    def states(self) -> Floats:
        """A row of global knowledge for each society."""

    @abstractmethod
    def measures(self) -> dict[str, Floats]:
        """For each of `measure_names`, a value for each society. It counts once that society has ended."""


def one_per_slot(actions: object, n_slots: int) -> np.ndarray:
    """As an array. Converting a list as a whole could hide which of its entries is bad, so those stay as they are."""
    if isinstance(actions, (list, tuple)):
        actions = np.fromiter(actions, object, len(actions))
    elif (actions := np.asarray(actions)).ndim == 0:
        raise InputTypeError(f"step() takes an array with one action for each slot, not {shown(actions.item())}")
    if len(actions) != n_slots:
        raise InputError(f"expected {n_slots:,} actions, one for each slot, but got {len(actions):,}")
    return actions


def actions_in(slots: Ints, actions: np.ndarray) -> np.ndarray | list[object]:
    """Those of these slots, in a form that an engine takes."""
    chosen = actions.take(slots, axis=0)
    return chosen.tolist() if chosen.dtype.hasobject else chosen


def _covering(spaces: Sequence[Box]) -> Box:
    """The smallest that holds them all, once the shorter ones are padded with zeros."""
    bounds = np.zeros((len(spaces), 2, max(space.shape[0] for space in spaces)), np.float32)
    for padded, space in zip(bounds, spaces, strict=True):
        padded[:, : space.shape[0]] = space.low, space.high
    return Box(bounds[:, 0].min(axis=0), bounds[:, 1].max(axis=0))
