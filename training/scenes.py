# SPDX-License-Identifier: LGPL-2.1-or-later
"""Clean video: a subject before a background, each with its own motion, through a lens.

Video is indexed by clip, frame, colour, row and column, and runs from 0 to 255. Every random choice
is made once for each clip.
"""

import math

import torch
from pictures import GRAPHICS
from torch import Tensor
from torch.nn import functional

SIDE = 256
FRAMES = 20
MACROBLOCK = 16


class Dice:
    def __init__(self, clips: int) -> None:
        self.shape = (clips, 1, 1, 1, 1)

    def uniform(self, low: float, high: float) -> Tensor:
        return low + (high - low) * torch.rand(self.shape)

    def log_uniform(self, low: float, high: float) -> Tensor:
        return self.uniform(math.log(low), math.log(high)).exp()

    def coin(self, share: float) -> Tensor:
        return (self.uniform(0, 1) < share).float()


def coordinates() -> tuple[Tensor, Tensor]:
    along = torch.arange(SIDE) - (SIDE - 1) / 2
    return along.view(1, SIDE), along.view(SIDE, 1)


def gaussian(sigma: Tensor) -> Tensor:
    """The frequency response of a blur, for filtered()."""
    squares = torch.fft.rfftfreq(SIDE) ** 2 + torch.fft.fftfreq(SIDE)[:, None] ** 2
    return torch.exp(-2 * math.pi**2 * sigma**2 * squares)


def filtered(video: Tensor, response: Tensor) -> Tensor:
    return torch.as_tensor(torch.fft.irfft2(torch.fft.rfft2(video) * response))


def waves(dice: Dice, x: Tensor, y: Tensor) -> Tensor:
    """A smooth random field of about unit size."""
    phases = [
        dice.uniform(-0.04, 0.04) * x + dice.uniform(-0.04, 0.04) * y + dice.uniform(0, 7)
        for _ in range(4)
    ]
    return torch.stack(phases).sin().sum(0) * 0.7


def displacement(dice: Dice, moves: Tensor, bends: float) -> Tensor:
    """How far a layer has moved by each frame: it pans, shakes, turns, zooms and bends."""
    x, y = coordinates()
    time = torch.arange(FRAMES).view(1, -1, 1, 1, 1) - FRAMES / 2
    speed, shake = dice.log_uniform(0.2, 5), dice.coin(0.4) * dice.uniform(0, 1)
    turn, zoom = (dice.coin(0.3) * dice.uniform(-0.006, 0.006) for _ in range(2))
    bend = dice.uniform(0, bends)
    parts = [
        time * (speed * dice.uniform(-1, 1) + spin + bend * waves(dice, x, y))
        + shake * torch.randn(len(moves), FRAMES, 1, 1, 1)
        for spin in (zoom * x - turn * y, zoom * y + turn * x)
    ]
    return moves * torch.cat(parts, 2)


def choose(pictures: Tensor, is_drawn: Tensor) -> Tensor:
    """Wallpapers are smoother than what cameras see, so detailed ones are chosen more often."""
    is_graphic = torch.arange(len(pictures)) >= len(pictures) - len(GRAPHICS)
    detail = pictures[:, 1, ::16].float().diff().abs().mean((1, 2)).clamp(1, 6)
    odds = torch.where(is_drawn.view(-1, 1), is_graphic, torch.where(is_graphic, 0.5, detail))
    return pictures[torch.multinomial(odds, 1)[:, 0]].float()


def layer(dice: Dice, pictures: Tensor, is_drawn: Tensor, x: Tensor, y: Tensor) -> Tensor:
    clips, (height, width) = len(x), pictures.shape[2:]
    is_exact = is_drawn & (dice.coin(0.7) > 0)
    scale = dice.log_uniform(0.6, 2) ** ~is_exact
    angle = dice.coin(0.5) * dice.uniform(0, 2 * math.pi) * ~is_exact
    across = scale * (x * angle.cos() - y * angle.sin()) + dice.uniform(0.1, 0.9) * width
    down = scale * (x * angle.sin() + y * angle.cos()) + dice.uniform(0.15, 0.85) * height
    places = [
        2 * torch.where(is_exact, place.floor() + 0.5, place) / side - 1
        for place, side in ((across, width), (down, height))
    ]
    grid = torch.stack(places, -1).view(clips, FRAMES * SIDE, SIDE, 2)
    video = functional.grid_sample(choose(pictures, is_drawn), grid, "bicubic", "reflection", False)
    return video.view(clips, 3, FRAMES, SIDE, SIDE).transpose(1, 2)


def photographed(dice: Dice, video: Tensor) -> Tensor:
    """Through a lens, in light that may be dim, coloured or flickering."""
    video = filtered(video, gaussian(dice.coin(0.35) * dice.uniform(0.3, 1.1)))
    video = torch.lerp(video.mean(2, keepdim=True), video, dice.uniform(0.3, 1.3))
    video = 255 * (video / 255).clamp(0, 1) ** dice.log_uniform(0.7, 1.4)
    cast = 1 + 0.1 * torch.randn(len(video), 1, 3, 1, 1)
    phase = 7 * torch.rand(len(video), FRAMES, 1, 1, 1) + dice.uniform(0, 0.05) * coordinates()[1]
    flicker = 1 + dice.coin(0.12) * dice.uniform(0, 0.06) * phase.sin()
    light = dice.log_uniform(0.12, 0.8) ** dice.coin(0.4) * dice.uniform(0.9, 1.2)
    return video * (cast * flicker * light)


def film(dice: Dice, pictures: Tensor, is_drawn: Tensor) -> tuple[Tensor, Tensor]:
    """Returns RGB, and for each macroblock the vector to where it was a frame before."""
    x, y = coordinates()
    behind = displacement(dice, dice.coin(0.45), 0.1)
    before = displacement(dice, dice.coin(0.9), 0.8)
    places = [(x + moved[:, :, :1], y + moved[:, :, 1:]) for moved in (behind, before)]
    outline = waves(dice, *places[1]) - dice.uniform(0, 1.6) - 9 * (dice.coin(0.25) + is_drawn)
    cover = (outline * dice.log_uniform(5, 40)).clamp(0, 1)
    backdrop, subject = (layer(dice, pictures, is_drawn, *place) for place in places)
    video = torch.lerp(backdrop, subject, cover)

    steps = [moved - moved.roll(1, 1) for moved in (behind, before)]
    centres = slice(MACROBLOCK // 2, None, MACROBLOCK)
    vectors = torch.where(cover > 0.5, steps[1], steps[0])[..., centres, centres]
    vectors = vectors + (vectors != 0) * dice.uniform(0, 0.25) * torch.randn_like(vectors)
    return torch.where(is_drawn, video, photographed(dice, video)).clamp(0, 255), vectors
