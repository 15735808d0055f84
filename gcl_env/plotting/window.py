"""The window of `render_mode="human"`. Without a display, Matplotlib draws off screen."""

import matplotlib.pyplot as plt
from PIL.Image import Image

FRAME_SECONDS = 0.1


def show(picture: Image, title: str) -> None:
    figure = plt.figure(title, figsize=(5, 5), clear=True)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(picture)
    axes.set_axis_off()
    if figure.canvas.required_interactive_framework:
        plt.pause(FRAME_SECONDS)


def close(title: str) -> None:
    plt.close(title)
