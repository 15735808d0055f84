"""The live view: what it shows is what its command replays, and a page can set only what is on offer."""

import shlex
import threading

import browsers
import numpy as np
import pytest
from browsers import downloaded, enter

from gcl_env.cli import main
from gcl_env.core.errors import InputError
from gcl_env.experiments import watch as watching
from gcl_env.plotting.live import live
from gcl_env.plotting.live.live import Explorer
from gcl_env.plotting.pages import as_json
from gcl_env.plotting.replay.page import frames_of

browser, visit = browsers.browser, browsers.visit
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
    answers = [explorer.frames(choice, -1)]
    while not answers[-1]["done"]:
        last = max(frame["tick"] for answer in answers for run in answer["runs"] for frame in run["frames"])
        answers.append(explorer.frames(choice, last))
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
    assert as_json(after) == as_json(frames_of(replayed(command))) != as_json(before)
    if "game" not in shock:  # Learners are told the range of all payoffs at the start.
        assert [as_json(run["frames"][:4]) for run in after] == [as_json(run["frames"][:4]) for run in before]


def test_so_it_does_for_a_users_learner_on_a_users_network(tmp_path, replayed):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "ring.csv").write_text("source,target\na,b\nb,c\nc,d\nd,a\n")
    explorer = Explorer("coordination", [f"{tmp_path}/mine.py:Drifts"], 1, {"network": str(tmp_path / "ring.csv")})
    choice = explorer.first_choice | {"options": {"network": ["as given", {}]}, "shocks": [[9, {"death_rate": 0.01}]]}
    runs, command = seen_to_the_end(explorer, choice)
    assert as_json(runs) == as_json(frames_of(replayed(command)))


def test_so_it_does_in_the_minefield(replayed):
    explorer = Explorer("minefield", ["random", "steer_and_avoid"], 2, {"trials": 10})
    runs, command = seen_to_the_end(explorer, explorer.first_choice | {"options": {"n_agents": 2}})
    assert as_json(runs) == as_json(frames_of(replayed(command)))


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
            explorer.frames(explorer.first_choice | change, -1)
    assert not marker.exists() and explorer.frames(explorer.first_choice, -1)["runs"]


@pytest.fixture
def serve():
    pytest.importorskip("flask")
    from gcl_env.plotting.live.app import server_of

    servers = []

    def start(learners=("local_majority",), **options):
        servers.append(server_of(Explorer("coordination", learners, 0, SMALL | options), 0))
        threading.Thread(target=servers[-1].serve_forever, kwargs={"poll_interval": 0.01}).start()
        return servers[-1]

    yield start
    for server in servers:
        server.shutdown()


@pytest.fixture
def explore(serve, visit):
    return lambda width=1280, **options: visit(f"http://127.0.0.1:{serve(**options).port}/", width)


def shock(page, name, text, box=None):
    """What the page says to it."""
    page.select_option("#what", name)
    page.fill(f"#how [name={box or name}]", text)
    page.click("#apply")
    return answer(page)


def answer(page):
    page.wait_for_selector("#shocking:not([inert])")
    return page.inner_text("#status")


def test_it_answers_only_its_own_page_on_this_machine(serve):
    server = serve()
    client = server.app.test_client()
    assert server.socket.getsockname()[0] == "127.0.0.1" and client.get("/").status_code == 200
    assert client.get("/", headers={"Host": "elsewhere.invalid"}).status_code == 400
    assert client.post("/frames", data="{}", content_type="text/plain").status_code == 415
    assert client.post("/frames", json={"choice": 1, "after": 0, "time": 0}).status_code == 400


def test_a_visit_from_the_sliders_through_a_shock_to_the_command(explore, replayed):
    page = explore()
    page.select_option("#options [name=network]", "lattice")
    page.locator("#options [aria-label=side]").fill("6")
    page.select_option("[aria-label='learner 2']", "random")
    page.wait_for_selector("#command:has-text('random --network \\'lattice(side=6)')")
    for _ in range(3):
        page.click("#forward")
    assert shock(page, "death_rate", "0.05") == "The shock takes effect in generation 5."
    assert page.inner_text(".caption").startswith("generation 4,") and "{5: " in page.inner_text("#command")
    page.select_option("#speed", "60")
    page.click("#play")
    page.wait_for_selector(".caption:has-text('generation 40')")
    curves = [run.curve("consensus") for run in replayed(page.inner_text("#command"))]
    rows = [row for row in downloaded(page, "#panels") if row["curve"] == "consensus"]
    assert [float(row["value"]) for row in rows] == np.concatenate(curves).tolist()


def test_space_after_a_shock_plays_and_pauses_and_does_not_repeat_it(explore):
    page = explore()
    shock(page, "zealots", "0.2", "share")
    for label in "Pause", "Play":
        page.focus("#apply")
        page.keyboard.press("Space")
        assert page.inner_text("#play") == label and "Not applied" not in answer(page)
    assert page.locator("#events li").all_inner_texts() == ["From generation 2: zealots(share=0.2, action=0)"]


def test_a_shock_that_would_do_nothing_or_erase_another_is_refused(explore):
    page = explore()
    for text, reason in ("", "is blank"), ("0,2", "not '0,2'"), ("2", "≤ 1, not 2."), ("0", "would change nothing"):
        assert reason in shock(page, "tremble", text) and "command line" not in page.inner_text("#status")
    assert "--events" not in page.inner_text("#command")
    assert "takes effect" in shock(page, "tremble", "0.2") and "takes effect" in shock(page, "habit", "0.5")
    assert "generation 2 already has a shock to tremble" in shock(page, "tremble", "0.3")
    assert page.inner_text("#events") == "From generation 2: tremble=0.2, habit=0.5"
    page.click("#undo")
    assert answer(page) == "" and page.inner_text("#events") == "From generation 2: tremble=0.2"
    page.click("#last")
    page.wait_for_selector(".caption:has-text('generation 40,')")
    assert "the run has ended" in shock(page, "habit", "0.5")


def test_any_generation_can_be_reached_and_shocked_however_short_the_requests(explore, monkeypatch):
    monkeypatch.setattr(live, "SECONDS_AT_A_TIME", 0.01)
    page = explore(max_cycles=400, reproduction=False)
    assert page.get_attribute("#scrub", "max") == "399"
    enter(page, "#time", "300")
    page.wait_for_selector(".caption:has-text('generation 300,')")
    assert shock(page, "tremble", "0.2") == "The shock takes effect in generation 301."
    page.keyboard.press("End")
    page.wait_for_selector(".caption:has-text('generation 400,')")


def test_a_request_that_takes_long_holds_up_no_later_one(explore, monkeypatch):
    page, is_over, start = explore(), threading.Event(), live.LiveRun.__init__

    def held(run, world, label, source, seed):
        if seed == 1:
            is_over.wait()
        start(run, world, label, source, seed)

    monkeypatch.setattr(live.LiveRun, "__init__", held)
    try:
        enter(page, "#seed", "1")
        enter(page, "#seed", "2")
        page.wait_for_selector("#command:has-text('--seed 2')")
    finally:
        with page.expect_response("**/frames"):
            is_over.set()
    assert answer(page) == "" and page.inner_text("#command").endswith("--seed 2")


def test_the_controls_show_what_is_played_and_a_refusal_is_on_screen(explore):
    page = explore(width=390, n_actions=3)
    page.select_option("#options [name=network]", "well_mixed")
    assert "needs encounters" in answer(page) and page.input_value("#options [name=network]") == "small_world"
    assert page.input_value("#options [name=k]") == "4"
    enter(page, "#options [name=tremble]", "")
    assert "tremble is blank" in answer(page) and page.input_value("#options [name=tremble]") == "0"
    assert page.evaluate("scrollY") > 900 and 0 < page.locator("#status").bounding_box()["y"] < 880
    enter(page, "#options [name=n_actions]", "")
    assert (
        answer(page) == ""
        and "It is now 10." in page.inner_text("#options")
        and "--n-actions" not in page.inner_text("#command")
    )
    page.select_option("#options [name=reproduction]", "false")
    assert answer(page) == "" and "It has no effect now: reproduction is off." in page.inner_text("#options")


def test_the_refusal_of_another_game_names_a_remedy_that_works(explore):
    page = explore()
    page.select_option("#what", "game")
    page.select_option("#how [name=game]", "stag_hunt")
    page.click("#apply")
    assert "start with n_actions=2" in answer(page)
    enter(page, "#options [name=n_actions]", "2")
    answer(page)
    page.click("#apply")
    assert "takes effect" in answer(page) and "game=stag_hunt" in page.inner_text("#events")


def test_passing_on_strategies_shows_who_takes_over(explore):
    society = "mixed(learners=[always(action=0), always(action=1)])"
    page = explore(learners=[society], game="prisoners_dilemma", mutation_rate=0)
    assert page.input_value("#coloring") == "action"
    page.select_option("#options [name=transmission]", "strategy")
    assert answer(page) == "" and page.input_value("#coloring") == "group"
    page.click("#last")
    page.wait_for_selector(".key:has-text('always(action=1) 100%')")
