# SPDX-License-Identifier: LGPL-2.1-or-later
"""Noise as a sensor makes it, and as a camera's own processing leaves it."""

import torch
from scenes import FRAMES, SIDE, Dice, coordinates, filtered, gaussian, waves
from torch import Tensor

YCBCR = [[0.299, 0.587, 0.114], [-0.168736, -0.331264, 0.5], [0.5, -0.418688, -0.081312]]


def mixed(matrix: Tensor, video: Tensor) -> Tensor:
    return (matrix[:, :, None, None] * video[:, :, None]).sum(3)


def to_ycbcr(rgb: Tensor) -> Tensor:
    return mixed(torch.tensor(YCBCR), rgb)


def to_rgb(ycbcr: Tensor) -> Tensor:
    return mixed(torch.tensor(YCBCR).inverse(), ycbcr)


def normalised(noise: Tensor) -> Tensor:
    return noise * (noise.square().mean((1, 2, 3, 4), keepdim=True) + 1e-12).rsqrt()


def demosaiced_noise(dice: Dice) -> Tensor:
    """White noise on a Bayer mosaic, interpolated bilinearly and with some gradient correction."""
    sites = torch.zeros(3, SIDE, SIDE)
    sites[0, ::2, ::2] = sites[1, ::2, 1::2] = sites[1, 1::2, ::2] = sites[2, 1::2, 1::2] = 1
    balance = torch.cat([dice.uniform(1, 2), dice.uniform(1, 1), dice.uniform(1, 2)], 2)
    raw = torch.randn(dice.shape[0], FRAMES, 1, SIDE, SIDE) * sites * balance
    across = (2 * torch.pi * torch.fft.rfftfreq(SIDE)).cos()
    down = (2 * torch.pi * torch.fft.fftfreq(SIDE)).cos()[:, None]
    square, cross = (1 + across) * (1 + down), 1 + (across + down) / 2
    detail = filtered(raw.sum(2, keepdim=True), 1 - square / 4)
    return filtered(raw, torch.stack([square, cross, square])) + dice.uniform(0, 1) * detail


def sensor_noise(dice: Dice, clean: Tensor) -> Tensor:
    """Shot and read noise after the gamma curve and a correction of lens shading."""
    x, y = coordinates()
    light = (clean / 255) ** 2.2
    slope = (light + dice.log_uniform(2e-3, 3e-2)) ** (1 / 2.2 - 1)
    size = (light + dice.log_uniform(1e-3, 1e-1)).sqrt() * slope ** dice.uniform(0.6, 1.1)
    radius = ((x + dice.uniform(-40, 40)) ** 2 + (y + dice.uniform(-40, 40)) ** 2) / SIDE**2
    shading = 1 + dice.coin(0.25) * dice.uniform(0, 3) * radius
    return demosaiced_noise(dice) * size * shading * ((255 - clean) / 12).clamp(0.1, 1)


def processed(dice: Dice, noise: Tensor, radius: float, blotches: float) -> Tensor:
    """A camera's filter takes more of fine noise than of coarse, leaves specks, and sharpens."""
    noise = noise * noise.abs() ** (dice.coin(0.25) * dice.uniform(0, 0.8))
    coarse = dice.coin(0.6) * dice.uniform(0, blotches) * gaussian(dice.log_uniform(1, 3 * radius))
    sharpening = 1 + dice.coin(0.4) * dice.uniform(0, 2) * (1 - gaussian(dice.uniform(0.7, 1.5)))
    return normalised(
        filtered(noise, gaussian(dice.log_uniform(0.2, radius)) * sharpening + coarse)
    )


def unevenness(dice: Dice, clean: Tensor) -> Tensor:
    """A camera's filter holds back near edges, and works harder in some places than in others."""
    x, y = coordinates()
    luma = clean.mean(2, keepdim=True)
    edges = filtered(
        (luma - filtered(luma, gaussian(dice.uniform(1, 2)))).abs(), gaussian(dice.uniform(1, 3))
    )
    near_edges = 1 + dice.coin(0.35) * dice.uniform(0, 1) * (edges / 4).clamp(0, 1)
    return near_edges * (dice.coin(0.3) * dice.uniform(0, 0.35) * waves(dice, 3 * x, 3 * y)).exp()


def camera_noise(dice: Dice, clean: Tensor) -> Tensor:
    """In RGB. Its luma has a standard deviation of about 1."""
    noise = to_ycbcr(sensor_noise(dice, clean))
    luma = processed(dice, noise[:, :, :1], radius=1.3, blotches=1.2)
    chroma = processed(dice, noise[:, :, 1:], radius=3, blotches=3) * dice.log_uniform(0.2, 1.4)
    noise = torch.cat([luma, chroma], 2) * unevenness(dice, clean)
    memory = (dice.coin(0.15) * dice.uniform(0.2, 0.7))[:, 0]
    for frame in range(1, FRAMES):
        noise[:, frame] = memory * noise[:, frame - 1] + (1 - memory**2).sqrt() * noise[:, frame]
    return to_rgb(noise)
