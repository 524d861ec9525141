"""The example videos' pictures. Each scene is a function of the time, from 0 to 1."""

from __future__ import annotations

from math import cos, pi, sin, tau
from random import Random

from PIL import Image, ImageDraw, ImageFont

SIZE = (640, 360)
_FINER = 2  # Drawn larger and then reduced, for smooth edges.


class Canvas:
    def __init__(self, colour: str) -> None:
        self._image = Image.new("RGB", (SIZE[0] * _FINER, SIZE[1] * _FINER), colour)
        self._pen = ImageDraw.Draw(self._image)

    def box(self, x: float, y: float, w: float, h: float, colour: str, corner: float = 0) -> None:
        self._pen.rounded_rectangle(_fine(x, y, x + w, y + h), corner * _FINER, colour)

    def oval(self, x: float, y: float, rx: float, ry: float, colour: str, line: int = 0) -> None:
        bounds = _fine(x - rx, y - ry, x + rx, y + ry)
        self._pen.ellipse(bounds, None if line else colour, colour, line * _FINER)

    def line(self, colour: str, width: int, *points: float) -> None:
        self._pen.line(_fine(*points), colour, width * _FINER, "curve")

    def shape(self, colour: str, *points: float) -> None:
        self._pen.polygon(_fine(*points), colour)

    def text(self, x: float, y: float, words: str, size: int, colour: str = "white") -> None:
        font = ImageFont.truetype("DejaVuSans-Bold.ttf", size * _FINER)
        self._pen.text((x * _FINER, y * _FINER), words, colour, font, "lm")

    def finish(self) -> Image.Image:
        return self._image.reduce(_FINER)


def _fine(*values: float) -> list[int]:
    return [round(value * _FINER) for value in values]


def kitchen(time: float) -> Image.Image:
    """Eggs in a pan and tomatoes on a board, from above."""
    c, random = Canvas("#efe6d8"), Random(1)
    c.box(-20, 14, 385, 332, "#c9ced4", 18)
    for flame in range(28):
        angle, size = tau * flame / 28, 8 + 2 * sin(40 * time + flame * 2)
        c.oval(180 + 143 * cos(angle), 175 + 143 * sin(angle), size, size, "#4aa3f0")
    c.line("#5a3720", 26, 270, 270, 372, 372)
    for radius, colour in ((140, "#1f2126"), (131, "#464a53"), (120, "#2d3037")):
        c.oval(180, 175, radius, radius, colour)
    for x, y, start in ((135, 140, -0.3), (218, 205, 0.1)):
        if (grown := min(1, (time - start) * 6)) > 0:
            for spread, colour in ((3, "#d9a45b"), (0, "#fffdf6")):
                for lobe in range(5):
                    size = (33 + 3 * sin(lobe * 2 + x)) * grown + spread
                    c.oval(x + 21 * cos(lobe * 1.3), y + 19 * sin(lobe * 1.3), size, size, colour)
            c.oval(x, y, 22, 22, "#ffad14")
            c.oval(x - 7, y - 7, 6, 5, "#ffe08a")
    for _ in range(int(90 * max(0, time - 0.3))):
        x, y = random.uniform(105, 255), random.uniform(105, 245)
        c.oval(x, y, 2.5, 1.5, random.choice(["#3f9b3a", "#6b4226"]))
    c.box(398, 35, 215, 295, "#b67f45", 20)
    c.box(398, 30, 215, 292, "#dba96b", 20)
    for cut in range(2 + int(time * 4)):
        x, y = 448 + 11 * cut, 160 + 27 * cut
        c.oval(x, y, 35, 35, "#c9261b")
        c.oval(x, y, 30, 30, "#f05138")
        for seed in range(5):
            c.oval(x + 17 * cos(seed * tau / 5), y + 17 * sin(seed * tau / 5), 7, 7, "#ffab6b")
    for x, y in ((450, 78), (520, 88)):
        c.oval(x, y, 33, 31, "#dc3020")
        c.oval(x - 13, y - 12, 7, 5, "#f58a78")
        for leaf in range(5):
            c.line("#2f7d32", 4, x, y, x + 14 * cos(leaf * tau / 5), y + 14 * sin(leaf * tau / 5))
    y = 125 + 10 * sin(time * 10 * pi)
    c.shape("#eef1f5", 585, y, 585, y + 115, 558, y + 115, 560, y + 45)
    c.box(570, y + 115, 16, 65, "#25272c", 6)
    return c.finish()


def football(time: float) -> Image.Image:
    """An attack on goal, from the stand."""
    c, random = Canvas("#232a3b"), Random(2)
    for row in range(6):
        for seat in range(54):
            x, y = seat * 12 + row % 2 * 6, 5 + row * 12
            c.box(x - 4, y + 3, 9, 9, random.choice(["#d33", "#eee", "#36c", "#567"]), 3)
            c.oval(x, y, 3, 3, random.choice(["#e8b990", "#a9714b", "#6f4630"]))
    c.box(0, 78, 640, 16, "#17448f")
    for stripe in range(-3, 13):
        top, foot, green = stripe * 56, stripe * 80 - 130, ("#3c9a40", "#48aa4a")[stripe % 2]
        c.shape(green, top, 94, top + 56, 94, foot + 80, 360, foot, 360)
    c.line("white", 2, 0, 104, 520, 104, 636, 350, 0, 350)
    c.line("white", 2, 535, 136, 385, 136, 430, 305, 615, 305)
    c.line("white", 2, 130, 104, 62, 350)
    c.oval(100, 215, 85, 42, "white", 2)
    for mesh in range(9):
        x, y = 553 + mesh * 4.6, 174 + mesh * 9.8
        c.line("#dfe8df", 1, x, y - 55, x + 34, y - 45, x + 40, y)
    c.line("white", 4, 553, 174, 553, 119, 590, 197, 590, 252)
    players = [
        (random.uniform(40, 400), 130 + 18 * n, ("#e02c2c", "#f5f5f5")[n % 2]) for n in range(11)
    ]
    for x, y, shirt in players:
        _player(c, x + 90 * time, y, shirt, sin(time * 60 + y))
    _player(c, 545, 215, "#ffd21f", 0.6)
    _player(c, 200 + 250 * min(time, 0.8), 245, "#e02c2c", sin(time * 70))
    shot = min(1, max(0, time - 0.7) * 6)
    x, y = 222 + 250 * min(time, 0.7) + 200 * shot, 240 - 45 * shot
    c.oval(x, y, 7, 7, "white")
    c.oval(x, y, 3, 3, "#222")
    c.box(14, 12, 226, 28, "#0d1526", 5)
    c.text(24, 26, f"RED {1 + int(shot)} - 1 WHT   89:{40 + int(time * 10)}", 16)
    return c.finish()


def _player(c: Canvas, x: float, y: float, shirt: str, stride: float) -> None:
    c.oval(x + 4, y, 14, 4, "#2d7a32")
    for side in (-stride, stride):
        c.line("#d9a377", 4, x, y - 18, x + 6 * side + 2, y - 9, x + 10 * side, y)
        c.line("#d9a377", 3, x, y - 35, x - 13 * side, y - 24)
    c.box(x - 6, y - 23, 12, 10, "#1a2238", 2)
    c.box(x - 7, y - 39, 14, 18, shirt, 4)
    c.oval(x, y - 45, 5.5, 6, "#3a2617")
    c.oval(x + 1, y - 43, 4.5, 4.5, "#d9a377")


def studio(time: float) -> Image.Image:
    """A newsreader at a desk, with a chart and a ticker."""
    c = Canvas("#0b2459")
    for radius, colour in ((290, "#0f2f72"), (210, "#143c8c"), (140, "#1b4ca8")):
        c.oval(170, 150, radius, radius, colour)
    for radius in (45, 100, 140):
        c.oval(170, 150, radius, 140, "#3a6fd0", 1)
        c.oval(170, 150, 140, radius, "#3a6fd0", 1)
    c.box(355, 42, 250, 180, "#f2f5fb", 8)
    c.text(372, 66, "ELECTION POLL", 18, "#0b2459")
    for party, (share, colour) in enumerate(
        ((110, "#d7263d"), (92, "#2563d9"), (52, "#f4b400"), (30, "#2e9e5b"))
    ):
        height = share * min(1, 0.4 + time * 2)
        c.box(378 + party * 54, 206 - height, 40, height, colour)
    c.box(95, 168, 150, 140, "#1b1f2b", 42)
    c.shape("white", 146, 168, 194, 168, 170, 245)
    c.shape("#d7263d", 170, 178, 178, 222, 170, 245, 162, 222)
    c.box(157, 145, 26, 32, "#b97d55", 10)
    c.oval(170, 102, 39, 40, "#24170f")
    c.oval(170, 119, 34, 40, "#cf9468")
    for x in (157, 183):
        c.oval(x, 115, 3.5, 4, "#24170f")
        c.line("#24170f", 2, x - 7, 105, x + 7, 105)
    c.oval(170, 140, 9, 2 + 3 * abs(sin(time * 90)), "#7a2e2a")
    c.box(0, 254, 640, 110, "#c5d0e4")
    c.box(24, 250, 190, 28, "#d7263d")
    c.text(34, 264, "BREAKING NEWS", 18)
    c.box(24, 278, 592, 44, "white")
    c.text(34, 300, "Parliament votes for an early election", 25, "#10182b")
    c.box(0, 330, 640, 30, "#0a1430")
    c.text(20 - 360 * time, 345, "Polls open in May  •  Budget talks resume  •  " * 3, 15)
    c.box(18, 16, 58, 24, "#d7263d", 4)
    c.text(27, 28, "LIVE", 15)
    return c.finish()


def platforms(time: float) -> Image.Image:
    """A robot that runs and jumps for coins in a side-scrolling game."""
    c, scroll = Canvas("#6cc3ff"), time * 960
    for n in range(6):
        x = n * 230 - scroll / 4
        c.shape("#8aa6e0", x - 80, 300, x + 70, 130 + n % 2 * 45, x + 220, 300)
        c.box(x + 90, 72 + n % 3 * 16, 96, 20, "white")
        c.box(x + 110, 58 + n % 3 * 16, 50, 16, "white")
    for n in range(52):
        x = n * 32 - scroll
        c.box(x, 296, 32, 64, "#8b5528")
        c.box(x + 4, 324 + n % 2 * 16, 14, 8, "#6b3d1a")
        c.box(x, 296, 32, 12 + n % 2 * 6, "#4cc23a")
        if n % 10 in (1, 2, 3):
            c.box(x, 168, 32, 32, "#5c2f12")
            c.box(x + 2, 170, 28, 28, "#e08a36")
            c.oval(x + 16, 142, 3 + 7 * abs(cos(time * 25)), 12, "#ffd91f")
        if n % 10 == 7:
            c.box(x - 4, 268, 40, 28, "#9b3fd1", 8)
            for eye in (3, 18):
                c.box(x + eye, 275, 8, 9, "white")
    y = 296 - 95 * max(0, -cos((scroll - 170) / 320 * tau + 0.7 * pi + 1.6))
    for side in (-1, 1):
        c.box(152 + side * 8 * sin(time * 75), y - 14, 12, 14, "#24304a")
    c.box(142, y - 38, 32, 26, "#f2542d")
    c.box(138, y - 66, 40, 28, "#f4f7fb")
    c.box(152, y - 59, 24, 11, "#24304a")
    c.box(0, 0, 640, 38, "#1a1c38")
    c.text(16, 19, "♥ ♥ ♥", 20, "#ff4d5e")
    c.text(
        130,
        19,
        f"LEVEL 1-2      SCORE {int(time * 12) * 150:05}      TIME {99 - int(time * 10)}",
        18,
    )
    return c.finish()
