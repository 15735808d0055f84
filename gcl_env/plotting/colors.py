"""Colors that stay apart for colorblind readers."""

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
DASHES = ["-", "--", "-.", ":"]


def color(index: int) -> str:
    """Past the palette, its colors return darker, so that neighboring actions still differ."""
    lap, place = divmod(index, len(PALETTE))
    shade = 1 - (lap * 0.38) % 0.7
    return "#" + "".join(f"{round(channel * shade):02x}" for channel in bytes.fromhex(PALETTE[place][1:]))
