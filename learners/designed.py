"""The strongest rule that we could design for the benchmark. It is a class for one agent, written to be copied."""

from typing import Any

import numpy as np

import gcl_env


@gcl_env.compiled
class Designed:
    """Learns what matches and mismatches pay, and spreads the best convention by following neighbors who convert."""

    arrives_trained = True  # Its constants were tuned on learning-v1.
    envs = ("coordination",)

    last = gcl_env.per_link(None)
    settled = gcl_env.per_link(None)  # The last action that the neighbor played twice in a row.
    fickleness = gcl_env.per_link(0.0)  # How often it switches twice in a row, as random agents do.
    has_moved = gcl_env.per_link(False)

    def __init__(
        self,
        spec: Any,
        rng: np.random.Generator,
        greed: float = 28.0,  # The weight of what an action is expected to pay.
        conformity: float = 5.5,  # The weight of the share of neighbors who play it.
        haste: float = 8.0,  # The weight of a neighbor who has just switched to it.
        zeal: float = 11.0,  # The weight of one who switched a round ago and has stayed.
        caution: float = 5.0,  # How fast haste fades with the slips seen, which are switches that were taken back.
        deference: float = 1.7,  # The power of a neighbor's degree over our own, by which it is weighted.
        loyalty: float = 0.15,  # The bonus for our own last choice.
        memory: float = 0.75,  # How much of `custom` is kept in each round.
        whim: float = 0.08,  # The noise that breaks ties where mismatches pay.
        wariness: float = 0.1,  # The learning rate of `fickleness`.
    ) -> None:
        self.greed, self.conformity, self.haste, self.zeal, self.caution = greed, conformity, haste, zeal, caution
        self.deference, self.loyalty, self.memory, self.whim, self.wariness = deference, loyalty, memory, whim, wariness
        self.rng, (self.least, most) = rng, spec.payoff_range
        if most - self.least == np.inf:
            raise gcl_env.CannotPlay("designed needs the payoff_range of the game")
        self.scale, self.in_pairs, self.choice, self.slips = 1 / ((most - self.least) or 1), spec.in_pairs, -1, 0.0
        shape = spec.n_roles, spec.n_actions
        self.match, self.matches = np.ones(shape), np.ones(shape)  # An untried match is hoped to pay the most.
        self.mismatch, self.mismatches = np.zeros(shape), np.zeros(shape)
        self.custom = np.zeros(shape)  # A moving average of the share of partners who play each action.
        self.appeal, self.unmoved = np.zeros(spec.n_actions), np.zeros(spec.n_actions)

    def act(self, me: Any) -> int:
        match, mismatch, custom, appeal = self.match[me.role], self.mismatch[me.role], self.custom[me.role], self.appeal
        gain = match.max() - mismatch.mean()
        if self.in_pairs or gain <= 0:  # Reply as well as possible to what others have played.
            for action in range(me.n_actions):
                appeal[action] = custom[action] * match[action] + (1 - custom[action]) * mismatch[action]
                appeal[action] += self.rng.random() * (self.whim if gain <= 0 else 0.003)
        else:
            self.listen(me)
            all_unmoved = self.unmoved.sum()
            for action in range(me.n_actions):  # Expect a match, except from those who have never changed.
                loss = (all_unmoved - self.unmoved[action]) * (match[action] - mismatch[action] - gain)
                appeal[action] += self.greed * (match[action] - loss) + 0.1 * self.rng.random()
            appeal[me.behavior if self.choice < 0 else self.choice] += self.loyalty
        self.choice = int(appeal.argmax())
        return self.choice

    def listen(self, me: Any) -> None:
        """Count the neighbors on each action, and above all those who have just switched. Borders then travel."""
        self.appeal[:], self.unmoved[:] = 0.0, 0.0
        share, calm = 1 / max(len(me.links), 1), np.exp(-self.caution * self.slips)
        for link in me.links:
            now = link.behavior if link.played is None else link.played
            if self.last[link] is None:
                self.last[link] = self.settled[link] = now
            has_switched, is_away = now != self.last[link], now != self.settled[link]
            news = is_away * (self.haste * calm if has_switched else self.zeal)  # Among slips, wait for a second round.
            trust = (1 - self.fickleness[link]) ** 4
            is_fickle = has_switched and is_away and self.last[link] != self.settled[link]
            self.appeal[now] += trust * (link.degree * share) ** self.deference * (self.conformity * share + news)
            self.slips += trust * share * (has_switched and not is_away)
            self.fickleness[link] += self.wariness * (is_fickle - self.fickleness[link])
            self.has_moved[link] = self.has_moved[link] or has_switched
            self.unmoved[now] += share * (me.generation > 2 and not self.has_moved[link])
            self.last[link], self.settled[link] = now, self.settled[link] if has_switched else now

    def learn(self, me: Any) -> None:
        role, own = me.played_role, me.played
        self.custom[role] *= self.memory
        for link in me.links:
            if link.played is not None:
                mean, count = (self.match, self.matches) if link.played == own else (self.mismatch, self.mismatches)
                count[role, own] += 1
                mean[role, own] += ((link.reward - self.least) * self.scale - mean[role, own]) / count[role, own]
                self.custom[role, link.played] += (1 - self.memory) / me.games_played
        for action in range(me.n_actions):  # An untried mismatch is taken to pay as the last one did.
            if self.mismatches[role, action] == 0 and self.mismatches[role, own] > 0:
                self.mismatch[role, action] = self.mismatch[role, own]
