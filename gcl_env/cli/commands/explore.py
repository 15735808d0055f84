import webbrowser
from importlib.util import find_spec

from gcl_env.cli.flags import Parser
from gcl_env.core.errors import InputError
from gcl_env.core.notation import parse_value
from gcl_env.core.options import Configured, option


class ServerOptions(Configured):
    port: int = option(0, "the port on 127.0.0.1, or 0 for any free one", ge=0, le=65535)
    browser: bool = option(True, "whether to open the page in your browser")


def main(arguments: list[str], command_line: str) -> None:
    parser = Parser("explore", "[LEARNER ...]")
    parser.add_argument("learners", nargs="*", help="up to four to start with; your own join the page's menus")
    parser.add_argument("--seed", type=parse_value, default=0, help="the run's own seed, as results list it; default 0")
    parser.add_options("serving", ServerOptions.options)
    parser.add_world(arguments)
    parsed, given = parser.read(arguments)
    serving = ServerOptions(**given["serving"])
    if find_spec("flask") is None:
        raise InputError('explore needs Flask: in the folder of gcl-env, run pip install ".[explore]"')

    from gcl_env.plotting.live.app import HOST, server_of
    from gcl_env.plotting.live.live import Explorer

    server = server_of(Explorer(parsed.env, parsed.learners, parsed.seed, given["world"]), serving.port)
    address = f"http://{HOST}:{server.port}/"
    print(f"The live view is at {address} until you press Ctrl+C.", flush=True)
    if serving.browser:
        webbrowser.open(address)
    server.serve_forever()
