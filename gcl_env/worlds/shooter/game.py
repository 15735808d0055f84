"""One headless, single-player ViZDoom game, which is a process of its own."""

import shlex
import shutil
import tempfile
import weakref
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gcl_env.core.errors import InputError

WIDTH = 160
SKILL, TICS_TO_DRAW_THE_GUN = 3, 15


class Sighting(NamedTuple):
    """Something in sight. Its edges are in pixels to the right of the sights."""

    category: str
    left: int
    right: int


class GameState(NamedTuple):
    things: list[Sighting]
    health: float
    ammunition: float
    kills: int
    is_over: bool
    screen: np.ndarray


class Move(NamedTuple):
    """Buttons that are held for `tics`, and then let go for `rest`. A second has 35 tics."""

    degrees_right: float = 0
    fires: bool = False
    walks: bool = False
    tics: int = 2
    rest: int = 0


def vizdoom() -> Any:
    try:
        import vizdoom
    except ImportError:
        raise InputError("the shooter needs ViZDoom: pip install 'gcl-env[shooter]'") from None
    return vizdoom


class DoomProcess:
    now: GameState

    def __init__(self, arena: str) -> None:
        doom, folder = vizdoom(), Path(tempfile.mkdtemp(prefix="gcl-env-shooter-"))
        game = self._game = doom.DoomGame()
        self.close = weakref.finalize(self, _close, game, folder)
        """Ends the process. This also happens when the game is dropped, and when Python exits."""
        game.set_vizdoom_path(str(_launcher(doom.exe_path, folder)))
        game.set_doom_game_path(str(Path(doom.root_path, "freedoom2.wad")))
        game.set_doom_scenario_path(str(Path(doom.scenarios_path, f"{arena}.wad")))
        game.set_doom_skill(SKILL)
        game.set_episode_start_time(TICS_TO_DRAW_THE_GUN)
        game.set_window_visible(False)
        game.set_screen_resolution(doom.ScreenResolution.RES_160X120)
        game.set_screen_format(doom.ScreenFormat.RGB24)
        game.set_render_screen_flashes(False)
        game.set_labels_buffer_enabled(True)
        game.set_available_buttons([doom.Button.TURN_LEFT_RIGHT_DELTA, doom.Button.ATTACK, doom.Button.MOVE_FORWARD])
        self._variables = doom.GameVariable.HEALTH, doom.GameVariable.SELECTED_WEAPON_AMMO, doom.GameVariable.KILLCOUNT
        game.init()

    def begin(self, seed: int) -> None:
        self._game.set_seed(seed)
        self._game.new_episode()
        self._look(None)

    def play(self, move: Move) -> None:
        self._game.make_action([move.degrees_right / move.tics, move.fires, move.walks], move.tics)
        if move.rest and not self._game.is_episode_finished():
            self._game.make_action([0, 0, 0], move.rest)
        self._look(self.now.screen)

    def _look(self, last_screen: Any) -> None:
        health, ammunition, kills = map(self._game.get_game_variable, self._variables)
        state = self._game.get_state()  # None once the player is dead.
        labels, screen = (state.labels, state.screen_buffer) if state else ([], last_screen)
        things = [Sighting(it.object_category, it.x - WIDTH // 2, it.x + it.width - WIDTH // 2) for it in labels]
        self.now = GameState(things, health, ammunition, int(kills), state is None, screen)


def _launcher(program: str, folder: Path) -> Path:
    """A script that starts the game in this folder, since it writes into the one that it is started in.

    Where there is `setpriv`, as on Linux, the game also ends if Python is killed.
    """
    prefix = "setpriv --pdeathsig KILL " if shutil.which("setpriv") else ""
    script = folder / "vizdoom"
    script.write_text(f'#!/bin/sh\ncd {shlex.quote(str(folder))} && exec {prefix}{shlex.quote(program)} "$@"\n')
    script.chmod(0o700)
    return script


def _close(game: Any, folder: Path) -> None:
    game.close()
    shutil.rmtree(folder, ignore_errors=True)
