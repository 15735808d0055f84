"""The web app of the live view. It listens on this machine only."""

import logging
from pathlib import Path

import flask
from werkzeug.serving import BaseWSGIServer, make_server

from gcl_env.core.errors import InputError
from gcl_env.core.world import MOST_LEARNERS_WATCHED
from gcl_env.plotting.live.live import Explorer
from gcl_env.plotting.pages import as_json, fill
from gcl_env.plotting.replay.page import scripts_of

HOST = "127.0.0.1"
HERE = Path(__file__).parent


def server_of(explorer: Explorer, port: int) -> BaseWSGIServer:
    logging.getLogger("werkzeug").setLevel(logging.WARNING)  # It would print a line for each request.
    return make_server(HOST, port, app_of(explorer), threaded=True)


def app_of(explorer: Explorer) -> flask.Flask:
    explorer.frames(explorer.first_choice, -1)  # A mistake on the command line shows there, and kernels compile.
    data = {
        "choice": explorer.first_choice,
        "learners": list(explorer.learners),
        "mostLearners": MOST_LEARNERS_WATCHED,
        "options": explorer.options.described(),
        "shocks": explorer.shocks.described(),
    }
    scripts = scripts_of(explorer.runs_of(explorer.first_choice).runs[0].recorded())
    page = fill(HERE / "explore.html", data, [*scripts, HERE / "explore.js"], env=explorer.env)
    app = flask.Flask(__name__, static_folder=None)
    # Other sites in the user's browser can neither pose as this host, nor post JSON to it.
    app.config.update(TRUSTED_HOSTS=[HOST, "localhost"], MAX_CONTENT_LENGTH=1_000_000)

    @app.get("/")
    def front() -> str:
        return page

    @app.post("/frames")
    def frames() -> flask.Response:
        match flask.request.get_json():
            case {"choice": choice, "after": int(after), "time": int(when) | float(when)}:
                return flask.Response(as_json(explorer.frames(choice, after, when)), mimetype="application/json")
        raise InputError("expected choice, after and time")

    @app.errorhandler(InputError)
    def refuse(error: InputError) -> flask.Response:
        return flask.Response(str(error), 400, mimetype="text/plain")

    return app
