"""Rules from the study of naming, where an action is a word. Agents hear what the partners whom they meet have said."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from gcl_env.chance import below
from gcl_env.core.errors import InputError
from gcl_env.core.kernels.arrays import NONE, Bools, Floats, Ints, Keys, links_of, unsigned
from gcl_env.core.kernels.compiling import inlined, kernel
from gcl_env.core.memory import AgentMemory
from gcl_env.core.options import option
from gcl_env.worlds.coordination.view.population import SocietyView
from gcl_env.worlds.coordination.view.spec import SocietySpec
from learners.base import LearnerBase
from learners.roles import learns_each_role_apart
from learners.sampling import weighted_choice


class _Listener(LearnerBase):
    def heard(self, view: SocietyView) -> tuple[Ints, Ints, Keys]:
        """The links' offsets, what was heard on each link or -1, and each agent's key for the order of hearing."""
        words = np.where(view.link_played, view.neighbor_played, NONE)
        return view.offsets, words, self.chance.keys(view, "order of hearing")

    def say_one_of(self, words: Bools, view: SocietyView) -> Ints:
        """For each agent, a uniform one of the words marked in `words[word, agent]`."""
        return weighted_choice(words, self.chance.uniform(view, "word"))


@learns_each_role_apart
class NamingGame(_Listener):
    """Says a uniform one of its words. Hearing one that it has, it keeps only that; any other it adds."""

    batched = True

    form: Literal["hearer_only", "speaker_and_hearer"] = option(
        "hearer_only", "whether both partners speak and hear, or one speaks and also learns if it was understood"
    )

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        if self.form == "speaker_and_hearer" and not (spec.in_pairs and spec.shows_edges):
            raise InputError(
                'speaker_and_hearer needs encounters="pairs" and edge_index=True, since a speaker learns what its '
                "partner knows, which is more than a local learner may"
            )
        self.words, self.has_begun = AgentMemory(spec.n_actions, dtype=bool), AgentMemory(dtype=bool)

    def act(self, view: SocietyView) -> Ints:
        words, new = self.table(self.words, view), np.flatnonzero(~self.has_begun.of(view))
        words[view.behavior[new], new] = self.has_begun.of(view)[new] = True
        return self.say_one_of(words, view)

    def learn(self, view: SocietyView) -> None:
        words, (offsets, heard, keys) = self.table(self.words, view), self.heard(view)
        if self.form == "hearer_only":
            _hear_words(words, offsets, heard, keys)
        else:
            partners = view.last_partner, view.is_zealot
            _speak_or_hear(words, view.played, (offsets, heard), partners, self.chance.uniform(view, "speaker"))


@learns_each_role_apart
class BoundedMemory(_Listener):
    """Says the commonest of the last words that it has heard, with uniform ties."""

    batched = True

    memory: int = option(12, "words that are remembered; at first all are its own behavior", ge=1, le=100_000)

    def reset(self, spec: SocietySpec, seeds: Sequence[int]) -> None:
        super().reset(spec, seeds)
        self.last_words, self.oldest = AgentMemory(self.memory, dtype=np.int32, fill=NONE), AgentMemory(dtype=np.int32)
        self.counts = AgentMemory(spec.n_actions, dtype=np.int32)

    def act(self, view: SocietyView) -> Ints:
        last_words, counts = self.last_words.of(view), self.table(self.counts, view)
        new = np.flatnonzero(last_words[0] == NONE)
        last_words[:, new], counts[view.behavior[new], new] = view.behavior[new], self.memory
        return self.say_one_of(counts == counts.max(axis=0), view)

    def learn(self, view: SocietyView) -> None:
        memories = self.last_words.padded(view), self.oldest.padded(view), self.table(self.counts, view)
        _remember_words(*memories, *self.heard(view))


@kernel
def _hear_words(words: Bools, offsets: Ints, heard: Ints, keys: Keys) -> None:
    for agent in range(len(keys)):
        degree, start = _order_of_hearing(offsets, agent, keys[agent])
        for turn in range(degree):
            word = heard[_link(offsets, agent, degree, start + turn)]
            if word != NONE:
                if words[unsigned(word), agent]:
                    for other in range(len(words)):
                        words[other, agent] = False
                words[unsigned(word), agent] = True


@kernel
def _speak_or_hear(
    words: Bools, said: Ints, links: tuple[Ints, Ints], partners: tuple[Ints, Bools], draws: Floats
) -> None:
    """A coin picks a pair's speaker. If the hearer has its word, both keep only that. Otherwise the hearer adds it.

    A zealot, and a partner that another learner plays, has only the word that it said.
    """
    (offsets, heard_on), (partner, is_zealot), had = links, partners, words.copy()
    for agent in range(len(said)):
        heard, other = NONE, partner[agent]
        for link in links_of(offsets, agent):
            heard = max(heard, heard_on[link])
        if heard == NONE:
            continue
        if draws[agent] < (0.5 if other == NONE else draws[other]):  # It speaks.
            word, is_understood = said[agent], heard == said[agent]
            if other != NONE and not is_zealot[other]:
                for link in links_of(offsets, other):  # Its partner has the word under its own label.
                    is_understood |= heard_on[link] != NONE and had[unsigned(heard_on[link]), other]
        else:
            word, is_understood = heard, had[unsigned(heard), agent]
        if is_understood:
            words[:, agent] = False
        words[unsigned(word), agent] = True


@kernel
def _remember_words(last_words: Ints, oldest: Ints, counts: Ints, offsets: Ints, heard: Ints, keys: Keys) -> None:
    for agent in range(len(keys)):
        degree, start = _order_of_hearing(offsets, agent, keys[agent])
        for turn in range(degree):
            word, slot = heard[_link(offsets, agent, degree, start + turn)], unsigned(oldest[agent])
            if word != NONE and last_words[slot, agent] != NONE:
                counts[unsigned(last_words[slot, agent]), agent] -= 1
                counts[unsigned(word), agent] += 1
                last_words[slot, agent] = word
                oldest[agent] = 0 if oldest[agent] + 1 == len(last_words) else oldest[agent] + 1


@inlined
def _order_of_hearing(offsets: Ints, agent: int, key: Any) -> tuple[Any, Any]:
    """An agent that has met several hears them in the order of its links, from a uniform one on."""
    degree = offsets[agent + 1] - offsets[agent]
    return degree, below(key, 0, degree)


@inlined
def _link(offsets: Ints, agent: int, degree: Any, place: Any) -> Any:
    return unsigned(offsets[agent] + (place if place < degree else place - degree))
