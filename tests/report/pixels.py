"""What a canvas really shows."""

from base64 import b64decode
from io import BytesIO

import numpy as np
from PIL import Image


def pixels(canvas):
    address = canvas.evaluate("canvas => canvas.toDataURL()")
    return np.asarray(Image.open(BytesIO(b64decode(address.split(",")[1]))).convert("RGB"))


def coloured(canvas):
    """Anatomy is grey, and maps are not."""
    return np.ptp(pixels(canvas), axis=2) > 0


def place_of_colour(canvas):
    """The middle of the coloured pixels, in the page's coordinates."""
    flags, box = coloured(canvas), canvas.bounding_box()
    down, across = np.median(np.argwhere(flags), axis=0) / flags.shape
    return box["x"] + across * box["width"], box["y"] + down * box["height"]
