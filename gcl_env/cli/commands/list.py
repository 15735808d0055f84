from tabulate import tabulate

from gcl_env.cli.flags import Parser
from gcl_env.cli.listings import listings


def main(arguments: list[str], command_line: str) -> None:
    Parser("list", "").read(arguments)
    for heading, rows in listings().items():
        print(f"{heading}\n{tabulate(rows, tablefmt='plain', maxcolwidths=[52, 66], disable_numparse=True)}\n")
