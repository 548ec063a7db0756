"""What would make a figure hard to read."""

import re
import warnings
from itertools import combinations
from unittest.mock import patch

from matplotlib.text import Text

SMALLEST_TYPE = 7  # points
SMALLEST_PANEL = 1.3  # inches, along its longer side
LARGEST_FIGURE = 20  # inches


def faults(figure):
    """Draw a figure, and list its clipped, overlapping and tiny text."""
    boxes, draw = {}, Text.draw

    def record(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip():
            # Letters do not reach the edges of their box.
            boxes[text] = Text.get_window_extent(text, renderer).padded(-1)

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        with patch.object(Text, "draw", record):
            figure.draw_without_rendering()
    found = [f"warning: {each.message}" for each in caught]
    for text, box in boxes.items():
        if text.get_size() < SMALLEST_TYPE:
            found.append(f"{text.get_size():.1f} pt: {text.get_text()!r}")
        if not all(figure.bbox.contains(*corner) for corner in box.get_points()):
            found.append(f"clipped: {text.get_text()!r}")
    extents = [(text.get_text(), *box.extents) for text, box in boxes.items()]
    for (a, x0, y0, x1, y1), (b, u0, v0, u1, v1) in combinations(extents, 2):
        if x0 < u1 and u0 < x1 and y0 < v1 and v0 < y1:
            found.append(f"overlap: {a!r} and {b!r}")
    for ax in figure.axes:
        names = [each.get_text() for each in ax.get_yticklabels() if each in boxes]
        names = [each for each in names if re.search("[A-Za-z]", each)]
        if len(set(names)) < len(names):
            found.append(f"names read alike: {names}")
    if max(max(ax.bbox.size) for ax in figure.axes) < SMALLEST_PANEL * figure.dpi:
        found.append("every panel is a sliver")
    if figure.get_figwidth() > LARGEST_FIGURE:
        found.append(f"{figure.get_figwidth():.0f} inches wide")
    return found
