"""The live view: what it shows is what its command replays, and a page can set only what is on offer."""

import shlex
import threading

import chromium
import numpy as np
import pytest
from chromium import downloaded

from gcl_env.cli import main
from gcl_env.core.errors import InputError
from gcl_env.experiments import watch as watching
from gcl_env.plotting.live.live import Explorer
from gcl_env.plotting.pages import as_json
from gcl_env.plotting.replay.page import frames_of

browser, visit = chromium.browser, chromium.visit
SMALL = {"network": "small_world(n=30, k=4)", "max_cycles": 40}
MINE = """
import random

class Drifts:
    def act(self, me):
        return random.randrange(2)
"""


@pytest.fixture
def replayed(tmp_path, monkeypatch):
    """Runs a command, and gives its runs."""

    def run(command):
        runs = []
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(watching, "replay_page", lambda _, made, __: runs.extend(made) or "")
        assert main(shlex.split(command)[1:]) == 0
        return runs

    return run


def seen_to_the_end(explorer, choice):
    """As a page asks for them, a few at a time."""
    answers = [explorer.frames(choice, -1, -1)]
    while not answers[-1]["done"]:
        last = max(frame["tick"] for run in answers[-1]["runs"] for frame in run["frames"])
        answers.append(explorer.frames(choice, last, -1))
    assert len(answers) > 1
    by_learner = zip(*(answer["runs"] for answer in answers), strict=True)
    runs = [{**parts[-1], "frames": [frame for part in parts for frame in part["frames"]]} for parts in by_learner]
    return runs, answers[-1]["command"]


@pytest.mark.parametrize(
    "shock",
    [
        {"tremble": 0.5},
        {"death_rate": 0.1},
        {"birth_rate": 5},
        {"zealots": {"share": 0.3, "action": 1}},
        {"rewiring": ["leave_worst", {"rate": 0.9, "to": ["friend", {}]}]},
        {"game": ["prisoners_dilemma", {"T": 9}]},
        {"imitation": ["off", {}]},
    ],
    ids=lambda shock: next(iter(shock)),
)
def test_the_command_repeats_every_frame_of_a_shocked_run(shock, replayed):
    explorer = Explorer("coordination", ["collective_q", "independent_q"], 7, SMALL | {"events": {3: {"habit": 0.1}}})
    calm = explorer.first_choice | {"options": {"n_actions": 2, "network": ["scale_free", {"n": 40, "m": 2}]}}
    before, _ = seen_to_the_end(explorer, calm)
    after, command = seen_to_the_end(explorer, calm | {"shocks": [[5, shock]]})
    assert "--events" in command and "habit" in command
    assert as_json(after) == as_json([frames_of(run) for run in replayed(command)]) != as_json(before)
    if "game" not in shock:  # Learners are told the range of all payoffs at the start.
        assert [as_json(run["frames"][:4]) for run in after] == [as_json(run["frames"][:4]) for run in before]


def test_so_it_does_for_a_users_learner_on_a_users_network(tmp_path, replayed):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "ring.csv").write_text("source,target\na,b\nb,c\nc,d\nd,a\n")
    explorer = Explorer("coordination", [f"{tmp_path}/mine.py:Drifts"], 1, {"network": str(tmp_path / "ring.csv")})
    choice = explorer.first_choice | {"options": {"network": ["as given", {}]}, "shocks": [[9, {"death_rate": 0.01}]]}
    runs, command = seen_to_the_end(explorer, choice)
    assert as_json(runs) == as_json([frames_of(run) for run in replayed(command)])


def test_so_it_does_in_the_minefield(replayed):
    explorer = Explorer("minefield", ["random", "steer_and_avoid"], 2, {"trials": 10})
    runs, command = seen_to_the_end(explorer, explorer.first_choice | {"options": {"n_agents": 2}})
    assert as_json(runs) == as_json([frames_of(run) for run in replayed(command)])


def test_a_page_can_name_neither_code_nor_files(tmp_path):
    code, marker = tmp_path / "mine.py", tmp_path / "ran"
    code.write_text(f"open({str(marker)!r}, 'w').close()\n{MINE}")
    explorer, named = Explorer("coordination", [], 0, SMALL), f"{code}:Drifts"
    for change in [
        {"learners": [named]},
        {"learners": [f"mixed(groups=[{named}])"]},
        {"seed": named},
        {"options": {"network": named}},
        {"options": {"network": [named, {}]}},
        {"options": {"network": ["file", {"path": str(code)}]}},
        {"options": {"network": ["star", {"n": named}]}},
        {"options": {"network": ["star", {"n": 10**7}]}},
        {"options": {"measures": named}},
        {"options": {"events": {"2": {"imitation": named}}}},
        {"shocks": [[2, {"imitation": [named, {}]}]]},
        {"shocks": [named]},
    ]:
        with pytest.raises(InputError):
            explorer.frames(explorer.first_choice | change, -1, -1)
    assert not marker.exists() and explorer.frames(explorer.first_choice, -1, -1)["runs"]


@pytest.fixture
def server():
    pytest.importorskip("flask")
    from gcl_env.plotting.live.app import server_of

    made = server_of(Explorer("coordination", ["local_majority"], 0, SMALL), 0)
    thread = threading.Thread(target=made.serve_forever)
    thread.start()
    yield made
    made.shutdown()
    thread.join()


def test_it_answers_only_its_own_page_on_this_machine(server):
    client = server.app.test_client()
    assert server.socket.getsockname()[0] == "127.0.0.1" and client.get("/").status_code == 200
    assert client.get("/", headers={"Host": "elsewhere.invalid"}).status_code == 400
    assert client.post("/frames", data="{}", content_type="text/plain").status_code == 415
    assert client.post("/frames", json={"choice": 1, "after": 0, "reach": 0}).status_code == 400


def test_a_visit_from_the_sliders_through_a_shock_to_the_command(server, visit, replayed):
    page = visit(f"http://127.0.0.1:{server.port}/")
    page.select_option("#options [name=network]", "well_mixed")
    page.wait_for_selector("#status:has-text('needs encounters')")
    page.select_option("#options [name=network]", "lattice")
    page.locator("#options [aria-label=side]").fill("6")
    page.select_option("[aria-label='learner 2']", "random")
    page.wait_for_selector("#command:has-text('random --network \\'lattice(side=6)')")
    for _ in range(3):
        page.click("#forward")
    page.select_option("#what", "death_rate")
    page.fill("#how [name=death_rate]", "0.05")
    page.click("#apply")
    page.wait_for_selector("#command:has-text('{5: ')")
    assert page.inner_text(".caption").startswith("generation 4,") and page.inner_text("#status") == ""
    page.select_option("#speed", "60")
    page.click("#play")
    page.wait_for_selector(".caption:has-text('generation 40')")
    curves = [run.curve()[1] for run in replayed(page.inner_text("#command"))]
    assert [float(row["consensus"]) for row in downloaded(page, "#panels")] == np.concatenate(curves).tolist()
