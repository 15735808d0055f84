"""TD-FALCON (Tan, Lu and Xiao, 2008), with the parameters of Table I in Hou et al. (2021)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np

from gcl_env.agents.protocol import is_batched
from gcl_env.core.engine import Engine
from gcl_env.core.errors import InputError, shown
from gcl_env.core.kernels.arrays import NONE, Floats, Ints
from gcl_env.core.memory import Survivors
from gcl_env.core.options import option, part
from gcl_env.core.result import Records
from gcl_env.core.trial_view import Channel, TrialView
from gcl_env.worlds.minefield.engine import MinefieldEngine
from learners.falcon.attention import ATTENTIONS, Attention
from learners.falcon.coding import bounds_of
from learners.falcon.generations import GenerationsAsTrials
from learners.falcon.imitation import IMITATIONS, Imitation
from learners.falcon.network import FIELD
from learners.falcon.saving import SavedAgent
from learners.falcon.team import Team, decide
from learners.falcon.updating import RULES, Td, update_all
from learners.falcon.whole_runs import can_play_whole_runs, play_whole_runs
from learners.minefield.choosing import NEVER_EXPLORING, EpsilonSchedule, ValueLearner

_PER_FIELD = "choice", "learning_rate", "contribution", "vigilance"
_NOT_SAVED = "attention", "imitation", "start", "frozen"


class Falcon(ValueLearner):
    """Each agent grows a network of rules from states and actions to values, and may attend and imitate."""

    envs = ("minefield", "coordination", "shooter", "outside")
    tuning_bounds: ClassVar = dict.fromkeys(_PER_FIELD, (0, 1)) | {"choice": (1e-6, float("inf"))}
    """For `evolve`."""

    attention: Attention = part("none", "how much each channel of the state counts", ATTENTIONS)
    imitation: Imitation = part("none", "when an agent plays a fitter one's action", IMITATIONS)

    choice: list[float] = option([0.1, 0.1, 0.1], "α of the state, the action and the reward")
    learning_rate: list[float] = option([1.0, 1.0, 1.0], "β of the same")
    contribution: list[float] = option([0.5, 0.5, 0.0], "γ of the same")
    vigilance: list[float] = option([0.2, 0.2, 0.5], "ρ of the same")
    overwrite: Literal["any_action", "same_action"] = option(
        None, "whose node a state that recurs may overwrite: any_action in the minefield and the coordination game"
    )
    rule: Literal["bounded", "plain", "direct"] = option("bounded", "how the value to learn is computed")
    td_rate: float = option(0.5, "learning rate of the TD rule", gt=0, le=1)
    discount: float = option(0.1, "weight of the next state's value", ge=0, le=1)
    reward_range: list[float] = option(None, "the rewards that count as 0 and as 1; those beyond are clipped")

    start: SavedAgent | None = option(
        None, "a trained agent that each agent begins as", read=SavedAgent.load, accepts="a saved agent, or its path"
    )
    frozen: bool = option(False, "play greedily, and learn nothing")

    def check(self) -> None:
        for name in _PER_FIELD:
            values = getattr(self, name)
            in_range = all(value > 0 if name == "choice" else 0 <= value <= 1 for value in values)
            if len(values) != 3 or not in_range:
                allowed = "above 0" if name == "choice" else "from 0 to 1"
                raise InputError(f"{name} must be 3 numbers {allowed}, for state, action and reward, not {values}")
        if self.reward_range is not None and not (
            len(self.reward_range) == 2 and self.reward_range[0] < self.reward_range[1]
        ):
            raise InputError(f"reward_range must be a lower and a higher number, not {self.reward_range}")
        for name in "choice", "contribution":  # These two decide what a network predicts.
            if self.start and (saved := self.start.settings.get(name)) != getattr(self, name):
                raise InputError(f"the saved agent needs {name}={saved}: give that, or use Falcon.load")

    @property
    def batched(self) -> bool | dict[str, int]:
        """A society has hundreds of networks, so more runs at once would only cost memory."""
        return is_batched(self.attention) and is_batched(self.imitation) and {"coordination": 4}

    @property
    def schedule(self) -> EpsilonSchedule:
        return NEVER_EXPLORING if self.frozen else super().schedule

    def reset(self, spec: Any, seeds: Sequence[int]) -> None:
        translate = GenerationsAsTrials(spec) if spec.env == "coordination" else None
        task = translate.spec if translate else spec
        if self.start:
            self.start.check_fits(task)
        fields = np.array(list(zip(*(getattr(self, name) for name in _PER_FIELD), strict=True)), FIELD)
        overwrite = self.overwrite or ("any_action" if spec.env in ("minefield", "coordination") else "same_action")
        self.team = Team(task, fields, overwrite == "any_action", self._first_delta(task.channels), self.start)
        self._translate = translate
        self._td = self._td_for((0, 1))
        self._survivors = Survivors()
        super().reset(spec, seeds)
        self.imitation.reset(spec, seeds)

    def act(self, view: Any) -> Ints:
        view, team = self._as_trials(view), self.team
        arrays = tuple(team.nets), tuple(team.agents), view.seen
        actions, students = decide(*arrays, self.chance.run_keys, self.schedule)
        advice = None if self.frozen else self.imitation.advise(team, view, actions, students)
        if advice is None:
            return actions
        followed = students & np.not_equal(advice, NONE)
        team.members["imitations"] += followed
        return np.where(followed, advice, actions)

    def learn(self, view: Any) -> None:
        if self.frozen:
            return
        if self._translate:
            self._td = self._td_for(view.payoff_range)
        view, team = self._as_trials(view), self.team
        if view.spec.env == "outside" and self.reward_range is None:
            _check_rewards(view)
        self.attention.notice(team, view)
        most_nodes = update_all(tuple(team.nets), tuple(team.agents), view.seen, tuple(self._td))
        if most_nodes + 2 > team.nets.weights.shape[2]:
            team.make_room(view.n_agents, most_nodes)
        self.attention.adapt(team, view)

    def play_unwatched(self, engine: Engine) -> None:
        """Play the runs to their end in one compiled loop, where there is one. Else leave them to `act` and `learn`."""
        if type(engine) is MinefieldEngine and can_play_whole_runs(self.attention, self.imitation):
            self._as_trials(engine.view)
            play_whole_runs(engine, self, self._td)

    def records(self) -> Records:
        """For each run, means over its agents."""
        team, run = self.team, self.team.members["run"]
        per_agent = {"memotypes": team.nets.committed, "imitations": team.members["imitations"]}
        per_agent |= {f"attention_{c.name}": d for c, d in zip(team.spec.channels, team.nets.delta.T, strict=True)}
        runs = len(self.chance.run_keys)
        agents = np.maximum(np.bincount(run, minlength=runs), 1)
        return {name: np.bincount(run, values, runs) / agents for name, values in per_agent.items()}

    def agent(self, row: int = 0) -> SavedAgent:
        """A copy of the agent in this row of the view, to save, to read as rules, or to start others from."""
        nets, spec = self.team.nets, self.team.spec
        if not isinstance(row, int | np.integer) or not 0 <= row < len(nets.committed):
            raise InputError(f"falcon has played with {len(nets.committed)} agents, so there is no agent {shown(row)}")
        low, high = bounds_of(spec.observation_space)
        return SavedAgent(
            settings={name: value for name, value in self.settings().items() if name not in _NOT_SAVED},
            channels=spec.channels,
            low=low.tolist(),
            high=high.tolist(),
            n_actions=spec.n_actions,
            delta=nets.delta[row].tolist(),
            nodes=nets.weights[row, :, : nets.committed[row]].T.tolist(),
        )

    @classmethod
    def load(cls, path: str | Path | SavedAgent, **options: object) -> "Falcon":
        """A learner whose agents begin as the saved one, with the options it was trained with unless given anew."""
        saved = SavedAgent.load(path)
        if parts := saved.settings.keys() & _NOT_SAVED:  # Naming a part can run code, which a data file must not.
            raise InputError(f"{path} is damaged: its settings may not hold {parts.pop()}")
        return cls(**saved.settings | options, start=saved)

    def _first_delta(self, channels: Sequence[Channel]) -> Floats:
        inherited = np.array(self.start.delta) if self.start else np.ones(len(channels))
        delta = np.asarray(self.attention.start(channels, inherited), float)
        if delta.shape != (len(channels),) or not (delta >= 0).all():
            names = ", ".join(channel.name for channel in channels)
            raise InputError(f"delta needs one number ≥ 0 for each of the channels {names}, not {delta.tolist()}")
        return delta

    def _td_for(self, usual_rewards: tuple[float, float]) -> Td:
        low, high = self.reward_range or usual_rewards
        return Td(RULES.index(self.rule), self.td_rate, self.discount, float(low), float(high - low or 1))

    def _as_trials(self, view: Any) -> TrialView:
        """The view as one of trials, once all its agents have networks."""
        self.check_view(view)
        if self._translate:
            if view.spec.has_turnover and (survivors := self._survivors.rows(view)) is not None:
                self.team.keep(survivors)
                self.attention.keep(survivors)
            view = self._translate(view)
        if view.n_agents != len(self.team.members):
            self.team.add_agents(view)
        return view


def _check_rewards(view: TrialView) -> None:
    if (beyond := view.reward[(view.reward < 0) | (view.reward > 1)]).size:
        raise InputError(f"falcon learns values from 0 to 1, but got the reward {beyond[0]}: set its reward_range")
