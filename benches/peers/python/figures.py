"""matplotlib, without pyplot, on the same descent as ours."""

import zlib
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from request import Array, Request, Work

# Like gd's, this compression looks only for runs.
QUICK_PNG = {"compress_level": 1, "compress_type": zlib.Z_RLE}


def loss_curve(request: Request) -> Work:
    losses = _valley(*_path(request))

    def work() -> list[float]:
        canvas, axes = _page("step", "loss")
        axes.semilogy(losses, label="plain")
        axes.legend(loc="upper right")
        canvas.print_png(request.path, pil_kwargs=QUICK_PNG)
        return []

    return work


def contours(request: Request) -> Work:
    path = _path(request)

    def work() -> list[float]:
        _contour_page(path)[0].print_png(request.path, pil_kwargs=QUICK_PNG)
        return []

    return work


def animation(request: Request) -> Work:
    """Redraws only what moves and keeps one palette, which is much quicker than `FuncAnimation.save`."""
    path = _path(request)

    def work() -> list[float]:
        canvas, axes, line = _contour_page(path)
        caption = axes.set_title("", animated=True)
        line.set_animated(True)
        canvas.draw()
        background = canvas.copy_from_bbox(canvas.figure.bbox)

        def frame(step: int) -> Image.Image:
            canvas.restore_region(background)
            line.set_data(path[:, : step + 1])
            caption.set_text(f"step {step}, loss {_valley(*path[:, step]):.4g}")
            axes.draw_artist(line)
            axes.draw_artist(caption)
            return Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")

        palette = frame(request.job["steps"]).quantize(method=Image.Quantize.FASTOCTREE)
        steps = range(request.job["steps"] + 1)
        first, *rest = (frame(step).quantize(palette=palette, dither=Image.Dither.NONE) for step in steps)
        first.save(request.path, save_all=True, append_images=rest, duration=100, loop=0, optimize=False)
        return []

    return work


def _valley(x: Any, y: Any) -> Any:
    return 20 * x**2 + y**2


def _path(request: Request) -> Array:
    steps = np.arange(request.job["steps"] + 1)
    return np.array([-2 * (1 - 0.049 * 40) ** steps, -4 * (1 - 0.049 * 2) ** steps])


def _page(x_label: str, y_label: str) -> tuple[Any, Any]:
    figure = Figure(figsize=(8, 4.5), dpi=160)
    return FigureCanvasAgg(figure), figure.add_subplot(xlabel=x_label, ylabel=y_label)


def _contour_page(path: Array) -> tuple[Any, Any, Any]:
    canvas, axes = _page("x", "y")
    x, y = np.meshgrid(np.linspace(-2.5, 2.5, 100), np.linspace(-4.5, 0.5, 100))
    canvas.figure.colorbar(axes.contourf(x, y, _valley(x, y), levels=10), label="loss")
    (line,) = axes.plot(*path, ".-", color="C1", label="plain")
    axes.legend(loc="upper right")
    return canvas, axes, line
