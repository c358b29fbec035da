# SPDX-License-Identifier: LGPL-2.1-or-later
"""Clean pictures: photographs from Debian's wallpaper packages, and generated ones."""

import random
import string
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

SIZE = (1152, 768)
Box = tuple[int, int, int, int]

PLASMA_PHOTOGRAPHS = """Autumn BytheWater ColdRipple ColorfulCups EveningGlow FallenLeaf Grey Kite
    OneStandsOut Path summer_1am""".split()
PATTERNS = ["backgrounds/*_by_*.jpg", "backgrounds/mate/nature/*.jpg"] + [
    f"wallpapers/{name}/contents/images/2560x1600.jpg" for name in PLASMA_PHOTOGRAPHS
]


def reduce_photographs(share: Path, folder: Path) -> None:
    """Reducing a photograph takes away the noise and the JPEG blocks that it came with."""
    folder.mkdir(parents=True)
    for number, path in enumerate(p for pattern in PATTERNS for p in sorted(share.glob(pattern))):
        picture = ImageOps.fit(Image.open(path).convert("RGB"), SIZE, Image.Resampling.LANCZOS)
        picture.save(folder / f"{number:02}.jpg", quality=98, subsampling=0)


def any_colour(chance: random.Random) -> tuple[int, ...]:
    grey, saturation = chance.uniform(0, 255), chance.uniform(0, 50)
    return tuple(round(min(max(chance.gauss(grey, saturation), 0), 255)) for _ in range(3))


def dead_leaves(chance: random.Random) -> Image.Image:
    """Overlapping discs of all sizes, which have the statistics of natural pictures."""
    width, height = 2 * SIZE[0], 2 * SIZE[1]
    picture = Image.new("RGB", (width, height), any_colour(chance))
    draw, smallest = ImageDraw.Draw(picture), chance.uniform(3, 16)
    for _ in range(int(400_000 / smallest**2)):
        radius = min(smallest / chance.uniform(1e-4, 1) ** 0.5, 300)
        x, y = chance.uniform(0, width), chance.uniform(0, height)
        draw.ellipse((x - radius, y - radius, x + radius, y + radius), any_colour(chance))
    return picture.resize(SIZE, Image.Resampling.LANCZOS)


def write(picture: Image.Image, box: Box, points: int, chance: random.Random) -> None:
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(points)
    draw.fontmode = chance.choice(["1", "L"])
    ink, bold = any_colour(chance), int(points > 16 and chance.random() < 0.4)
    for y in range(box[1], box[3], round(points * chance.uniform(1.1, 1.8))):
        letters = chance.choices(string.ascii_letters + " " * 10, k=2 * (box[2] - box[0]) // points)
        draw.text((box[0], y), "".join(letters), ink, font, stroke_width=bold)


def any_box(chance: random.Random) -> Box:
    x, y = chance.randrange(-100, SIZE[0]), chance.randrange(-100, SIZE[1])
    return x, y, x + chance.randrange(30, 500), y + chance.randrange(30, 300)


def screen(chance: random.Random) -> Image.Image:
    """Windows, gradients and text."""
    picture = Image.new("RGB", SIZE, any_colour(chance))
    for _ in range(40):
        box, paper = any_box(chance), any_colour(chance)
        other = any_colour(chance) if chance.random() < 0.3 else paper
        shading = Image.linear_gradient("L").resize((box[2] - box[0], box[3] - box[1]))
        picture.paste(ImageOps.colorize(shading, paper, other), box)
        if chance.random() < 0.6:
            write(picture, box, chance.randrange(8, 22), chance)
    return picture


def slide(chance: random.Random) -> Image.Image:
    picture = Image.new("RGB", SIZE, chance.choice([(0,) * 3, (255,) * 3, any_colour(chance)]))
    for _ in range(7):
        write(picture, any_box(chance), chance.randrange(12, 50), chance)
    return picture


def pages(chance: random.Random) -> Image.Image:
    """Small print with no margin, which is the most like noise."""
    picture = Image.new("RGB", SIZE)
    for y in range(0, SIZE[1], SIZE[1] // 2):
        for x in range(0, SIZE[0], SIZE[0] // 3):
            box = x, y, x + SIZE[0] // 3, y + SIZE[1] // 2
            picture.paste(any_colour(chance), box)
            write(picture, box, chance.randrange(8, 16), chance)
    return picture


def charts(chance: random.Random) -> Image.Image:
    """Stripes, rings and checks, as on test charts, cloth and blinds."""
    y, x = np.indices((SIZE[1] // 2, SIZE[0] // 3)) + 0.5
    picture = Image.new("RGB", SIZE)
    for part in range(6):
        pace, angle = np.pi / chance.choice([1, 2, 3, 4, 8, chance.uniform(1, 12)]), chance.random()
        wave = chance.choice(
            [
                np.sin(pace * x) * np.sin(pace * y),
                np.sin(pace * (x * np.cos(4 * angle) + y * np.sin(4 * angle))),
                np.sin(pace * np.hypot(x - 150, y - 200)),
                np.sin(pace * (x * x + y * y) / 600),
            ]
        )
        shade = (128 + 128 * wave * chance.choice([1, 1000])).clip(0, 255).astype(np.uint8)
        colours = chance.choice([((0,) * 3, (255,) * 3), (any_colour(chance), any_colour(chance))])
        place = part % 3 * x.shape[1], part // 3 * x.shape[0]
        picture.paste(ImageOps.colorize(Image.fromarray(shade), *colours), place)
    return picture


def night_sky(chance: random.Random) -> Image.Image:
    floor = chance.randrange(5, 50)
    picture = Image.new("L", SIZE, floor)
    for _ in range(chance.randrange(300, 3000)):
        place = chance.randrange(SIZE[0]), chance.randrange(SIZE[1])
        picture.putpixel(place, chance.randrange(floor, 256))
    return picture.filter(ImageFilter.GaussianBlur(chance.uniform(0.5, 1.2))).convert("RGB")


GRAPHICS = [screen, slide, pages, charts, charts] * 8


def load(folder: Path, chance: random.Random) -> torch.Tensor:
    """Returns bytes, by picture, colour, row and column. The graphics come last."""
    pictures = [Image.open(path).convert("RGB") for path in sorted(folder.glob("*.jpg"))]
    if not pictures:
        raise SystemExit(f"There are no photographs in {folder}")
    pictures += [paint(chance) for paint in [dead_leaves] * 5 + [night_sky] * 2 + GRAPHICS]
    return torch.from_numpy(np.stack([np.asarray(p) for p in pictures])).permute(0, 3, 1, 2)
