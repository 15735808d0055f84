import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import gcl_env
from gcl_env.cli import main
from gcl_env.core.errors import InputError
from gcl_env.experiments.evolve.genome import Genome
from gcl_env.experiments.evolve.strategy import Search, slope
from learners import Cascade

TINY = {"network": "complete(n=8)", "n_actions": 3, "max_cycles": 6, "reproduction": False, "imitation": "off"}
QUICK = TINY | {"steps": 3, "arenas": 2, "pairs": 2, "workers": 1}


class Wobbly:
    """Follows the majority, and slips with a chance that is best at 0."""

    def __init__(self, rng, slip=0.6, name="w"):
        self.rng, self.slip = rng, slip

    def act(self, me):
        seen = [link.behavior if link.played in (None, -1) else link.played for link in me.links]
        return self.rng.integers(me.n_actions) if self.rng.random() < self.slip else max(seen, key=seen.count)


def test_the_strategy_climbs_a_hill():
    rng, search, top = np.random.default_rng(0), Search.starting_at(np.zeros(3)), np.array([1, -2, 0.5])
    for _ in range(150):
        mutations = rng.standard_normal((8, 3))
        scores = -((search.center + 0.1 * np.array([mutations, -mutations]) - top) ** 2).sum(axis=2)
        search.climb(slope(mutations, scores, is_scaled=False), 0.05, 0)
    np.testing.assert_allclose(search.center, top, atol=0.15)


def test_numbers_keep_their_type_and_bounds():
    genome = Genome(Cascade(rest=4), "coordination", None)
    assert genome.options_at(np.zeros(4)) == {"warmup": 10, "initiative": 0.03, "persistence": 0.6, "rest": 4}
    low, high = genome.options_at(np.full(4, -9.0)), genome.options_at(np.full(4, 3.0))
    assert (low["warmup"], high["initiative"]) == (1, 1)
    assert genome.learner_with(high).build().persistence < 1
    assert "alpha" in Genome("collective_q", "coordination", None).genes


def test_it_tunes_the_keyword_of_a_plain_class():
    tuned = gcl_env.evolve(Wobbly, **QUICK | {"steps": 8, "arenas": 1, "pairs": 4, "rate": 0.3, "sigma": 0.3})
    assert tuned.options["slip"] < 0.2
    assert gcl_env.run(tuned.learner, runs=5, workers=1, **TINY).consensus[:, -1].mean() > 0.8


def test_untrained_weights_learn_to_agree():
    tuned = gcl_env.evolve("evolved(weights=untrained)", **QUICK | {"steps": 12, "arenas": 1, "pairs": 16, "rate": 0.1})
    before, after = (gcl_env.run(each, workers=1, **TINY) for each in ("evolved(weights=untrained)", tuned.learner))
    assert after.consensus.mean() > max(0.85, before.consensus.mean() + 0.1)


def test_resuming_and_workers_change_nothing(tmp_path, monkeypatch):
    whole, out, climb = gcl_env.evolve(**QUICK | {"workers": 2}), tmp_path / "rule.json", Search.climb

    def stop_in_the_last_step(search, *arguments):
        if search.step == 2:
            raise KeyboardInterrupt
        climb(search, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Search, "climb", stop_in_the_last_step)
        gcl_env.evolve(out=out, **QUICK)
    assert len(json.loads(out.read_text())["scores"]) == 2
    for _ in "resumed", "finished":
        np.testing.assert_array_equal(gcl_env.evolve(out=out, **QUICK).options["weights"], whole.options["weights"])


def test_the_command_writes_weights_that_know_their_origin(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    flags = ["--network", "complete(n=8)", "--max-cycles", "5", "--steps", "1", "--pairs", "2", "--workers", "1"]
    assert main(["evolve", "evolved(weights=starter)", *flags, "--out", "a.json"]) == 0
    assert main(["evolve", "evolved(weights=a.json)", *flags, "--out", "b.json"]) == 0
    assert "evolved(weights=b.json)" in capsys.readouterr().out
    first, second = json.loads((tmp_path / "b.json").read_text())["made_by"]
    assert first.endswith("a.json") and second.endswith("b.json")


def test_another_file_is_never_overwritten(tmp_path):
    out, notes = tmp_path / "rule.json", tmp_path / "notes.txt"
    gcl_env.evolve(out=out, **QUICK)
    notes.write_text("mine")
    kept = out.read_bytes()
    with pytest.raises(InputError, match="another search, with other seed"):
        gcl_env.evolve(out=out, seed=1, **QUICK)
    with pytest.raises(InputError, match="not a file that evolve wrote"):
        gcl_env.evolve(out=notes, **QUICK)
    assert (out.read_bytes(), notes.read_text()) == (kept, "mine")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"suite": "learning-test-v0"}, "held out"),
        ({"suite": "learning-v0", "n_actions": 3}, "fixes its worlds"),
        ({"learner": "follower"}, "nothing to tune"),
        ({"learner": "cascade", "tune": "rset"}, "rest"),
        ({"learner": "cascade", "encounters": "pairs"}, "cannot play"),
        ({"measure": "time_to_90"}, "never gets there"),
    ],
)
def test_refusals(arguments, message):
    with pytest.raises(InputError, match=message):
        gcl_env.evolve(**arguments)


def test_arrays_and_keywords_stay_within_their_bounds():
    class Keen(Wobbly):
        tuning_bounds = {"slip": (0, 1)}  # noqa: RUF012

        def __init__(self, rng, slip=0.9, doubt: float = 0):
            pass

    keen, falcon = Genome(Keen, "coordination", None), Genome("falcon", "minefield", ["vigilance"])
    assert keen.options_at(np.array([3.0, -3.0])) == {"slip": 1, "doubt": 0}
    assert keen.options_at(np.array([0.0, 0.25])) == {"slip": 0.9, "doubt": 0.25}
    assert falcon.options_at(np.full(3, 5.0))["vigilance"].tolist() == [1, 1, 1]


def test_an_own_measure_can_be_tuned_for():
    lost = {"lost": lambda run: 1 - run.consensus.mean()}
    assert "slip" in repr(gcl_env.evolve(Wobbly, measures=lost, measure="lost", **QUICK))


def test_the_first_own_measure_is_the_default_goal():
    discord = {"discord": {"function": lambda run: 1 - run.consensus.mean(), "better": 1}}
    settings = QUICK | {"steps": 6, "arenas": 1, "pairs": 4, "rate": 0.3, "sigma": 0.3}
    assert gcl_env.evolve(Wobbly, measures=discord, **settings).options["slip"] > 0.6


def test_a_file_is_not_reused_for_the_opposite_goal(tmp_path):
    def tune(better):
        measures = {"m": {"function": lambda run: run.consensus.mean(), "better": better}}
        gcl_env.evolve(Wobbly, out=tmp_path / "rule.json", measures=measures, **QUICK)

    tune(1)
    with pytest.raises(InputError, match="with other goals"):
        tune(-1)


def test_a_file_is_not_reused_once_anything_has_changed(tmp_path):
    scale, out = [1], tmp_path / "rule.json"
    settings = QUICK | {"network": nx.path_graph(8), "measures": {"m": lambda run: scale[0] * run.consensus.mean()}}
    first = gcl_env.evolve(Wobbly, out=out, **settings)
    assert gcl_env.evolve(Wobbly, out=out, **settings).options == first.options
    with pytest.raises(InputError, match="with other code or data"):
        gcl_env.evolve(Wobbly, out=out, **settings | {"network": nx.star_graph(7)})
    scale[0] = -1
    with pytest.raises(InputError, match="first step now comes out differently"):
        gcl_env.evolve(Wobbly, out=out, **settings)


def test_two_searches_cannot_write_one_file(tmp_path):
    with ThreadPoolExecutor(2) as pool:
        searches = [pool.submit(gcl_env.evolve, "cascade", out=tmp_path / "a.json", seed=n, **QUICK) for n in (0, 1)]
    [refused] = [search.exception() for search in searches if search.exception()]
    assert "another search, with other seed" in str(refused)


def test_a_file_of_format_1_is_read_with_links_in_the_order_of_the_nodes(tmp_path):
    """Release 0.2.0 wrote it, so never regenerate it."""
    out = shutil.copy(Path(__file__).with_name("format_1.json"), tmp_path)
    with pytest.raises(InputError, match="with other link_order"):
        gcl_env.evolve("independent_q", out=out, **QUICK)
    tuned = gcl_env.evolve("independent_q", out=out, link_order="nodes", **QUICK)
    assert tuned.options == json.loads(Path(out).read_text())["options"]


def test_a_live_client_stays_in_this_process():
    asked_from = set()

    class Asks(Wobbly):
        live_client = True

        def act(self, me):
            asked_from.add((os.getpid(), self.slip))
            return 0

    gcl_env.evolve(Asks, **QUICK | {"steps": 1, "workers": 2})
    assert len(asked_from) == 2 * 2 * 2  # Each mutant of each arena. A worker would fill a copy of the set.
