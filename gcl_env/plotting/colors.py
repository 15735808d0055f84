"""Colors that stay apart for colorblind readers."""

from typing import NamedTuple

# Okabe and Ito's palette, then three of Paul Tol's muted colors.
PALETTE = [
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#CC79A7",
    "#56B4E9",
    "#222222",
    "#DDCC33",
    "#882255",
    "#999999",
]
DASHES, MARKERS = ["-", "--", "-.", ":"], "●■◆✚★"


class Look(NamedTuple):
    """Of a series. Dashes and markers tell series apart in gray print too."""

    color: str
    dashes: str = "-"
    marker: str = "●"


# A replay draws learners' curves in black and gray, and keeps all hues for what happens in the world.
GRAY_LOOKS = [Look("#111111"), Look("#8b95a1"), Look("#111111", ":"), Look("#8b95a1", "--")]
HUES = [{"#222222": "#332288", "#999999": "#99CC66"}.get(each, each) for each in PALETTE]


def look(index: int) -> Look:
    return Look(color(index), DASHES[index % len(DASHES)], MARKERS[index % len(MARKERS)])


def hue(index: int) -> str:
    return color(index, HUES)


def color(index: int, palette: list[str] = PALETTE) -> str:
    """Past the palette, its colors return darker, so that neighboring actions still differ."""
    lap, place = divmod(index, len(palette))
    shade = 1 - (lap * 0.38) % 0.7
    return "#" + "".join(f"{round(channel * shade):02x}" for channel in bytes.fromhex(palette[place][1:]))
