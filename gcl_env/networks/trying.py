"""The answers to a question are tried before they are offered."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from gcl_env.core.errors import InputError, counted
from gcl_env.networks.listing import Listing
from gcl_env.networks.questions import Answers, Question, Settings, TooLarge
from gcl_env.networks.simplifying import Source

MAX_TRIED_BYTES = 2_000_000
"""In a longer file the answers are not tried, so that the refusal stays quick."""


def tried(
    answers: Answers, read: Callable[[Settings], Listing], settings: Settings, depth: int = 4
) -> Iterator[tuple[str, dict[str, Any]]]:
    """Those that lead to a graph, with its size. A further question that has only one answer is answered too."""
    for case, answer in answers.items():
        answered = settings._replace(**answer)
        with suppress(InputError):
            try:
                nodes, edges = Source(read(answered), answered).size(weighted=False)
                if edges or "part" in answer:
                    yield f"{case} ({counted(nodes, 'node')}, {counted(edges, 'edge')})", answer
            except TooLarge:
                yield case, answer
            except Question as question:
                further = list(islice(tried(question.answers if depth else {}, read, answered, depth - 1), 2))
                if further[1:]:
                    yield f"{case} (another question follows)", answer
                elif further:
                    yield f"{case}, and {further[0][0]}", answer | further[0][1]
