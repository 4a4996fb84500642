"""The `--plot` option."""

import io
import os
from pathlib import Path

from mbformal.errors import InvalidInput
from mbformal.game.plot import plot, require_matplotlib
from mbformal.game.run import Trace

HELP = "draw the survivors, the mistakes and the bound, as .png, .svg or .pdf"


def check_picture(path: str) -> None:
    """Refuse before a long run what would fail after it."""
    require_matplotlib()
    if Path(path).suffix.lower() not in (".png", ".svg", ".pdf", ".jpg", ".jpeg"):
        raise InvalidInput(f"--plot: {path} must end in .png, .svg, .pdf or .jpg")
    check_writable(path, "--plot")


def check_writable(path: str, option: str) -> None:
    target = Path(path)
    if target.is_dir():
        raise InvalidInput(f"{option}: {path} is a folder")
    if target.exists() and not target.is_file():
        raise InvalidInput(f"{option}: {path} is not an ordinary file")
    if not target.parent.is_dir():
        raise InvalidInput(f"{option}: there is no folder {target.parent}")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise InvalidInput(f"{option}: no permission to write {path}")


def draw(trace: Trace, path: str, earlier: int = 0) -> None:
    # A bare Figure needs no display, whatever back end the user has chosen.
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6.4, 3.4), layout="constrained")
    plot(trace, figure.subplots(), earlier)
    picture = io.BytesIO()
    figure.savefig(picture, format=Path(path).suffix[1:].lower(), dpi=110)
    Path(path).write_bytes(picture.getvalue())
