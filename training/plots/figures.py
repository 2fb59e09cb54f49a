"""The kind of figure that the plotting functions return."""

import io

from matplotlib.figure import Figure


class InlineFigure(Figure):
    """A figure that a notebook shows. IPython shows a plain one only after pyplot has been used."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()
