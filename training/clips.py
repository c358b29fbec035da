# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pairs of clean and damaged clips, as bytes of I420 or of RGB."""

import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import torch
from camera import camera_noise, to_rgb, to_ycbcr
from encoders import Bytes, through_jpeg, through_video_codec
from scenes import SIDE, Dice, coordinates, film
from torch import Tensor
from torch.nn import functional


class Clips(NamedTuple):
    clean: Tensor
    damaged: Tensor
    vectors: Tensor


def to_bytes(video: Tensor) -> Tensor:
    return video.round().clamp(0, 255).byte()


def to_i420(rgb: Tensor) -> Tensor:
    ycbcr = to_ycbcr(rgb)
    luma = ycbcr[:, :, 0] * (219 / 255) + 16
    chroma = functional.avg_pool3d(ycbcr[:, :, 1:], (1, 2, 2)) * (224 / 255) + 128
    return torch.cat([luma.flatten(2), chroma.flatten(2)], 2)


def planes_of(i420: Tensor) -> list[Tensor]:
    luma, chroma = i420.float().split([SIDE * SIDE, SIDE * SIDE // 2], -1)
    return [luma.unflatten(-1, (1, SIDE, SIDE)), chroma.unflatten(-1, (2, SIDE // 2, SIDE // 2))]


def from_i420(i420: Tensor, smooth: Tensor) -> Tensor:
    luma, chroma = planes_of(i420)
    repeated, interpolated = (
        functional.interpolate(chroma.flatten(0, 1), SIDE, mode=mode).unflatten(0, chroma.shape[:2])
        for mode in ("nearest", "bilinear")
    )
    chroma = torch.lerp(repeated, interpolated, smooth)
    return to_rgb(torch.cat([(luma - 16) * (255 / 219), (chroma - 128) * (255 / 224)], 2))


def encode(
    video: Tensor, chosen: Tensor, encoder: Callable[[Bytes, random.Random], Bytes]
) -> Tensor:
    indices = chosen.flatten().nonzero().flatten()
    chances = [random.Random(seed) for seed in torch.randint(2**31, indices.shape).tolist()]
    with ThreadPoolExecutor() as pool:
        results = pool.map(encoder, video[indices].contiguous().cpu().numpy(), chances)
        for index, result in zip(indices.tolist(), results, strict=True):
            video[index] = torch.from_numpy(result)
    return video


def framed(dice: Dice, clean: Tensor) -> tuple[Tensor, Tensor]:
    """Adds black bars, and impulses, which are not to be smoothed. Also returns where noise goes:
    neither in the bars nor in an overlay."""
    x, y = coordinates()
    inside = y.abs() < SIDE / 2 * (1 - dice.coin(0.12) * dice.uniform(0.1, 0.5))
    overlay = (dice.coin(0.08) > 0) & (x < dice.uniform(-80, 60)) & (y < dice.uniform(-80, 0))
    luck = torch.rand_like(clean[:, :, :1])
    struck = luck < dice.coin(0.04) * dice.log_uniform(1e-4, 5e-3)
    clean = torch.where(struck, 255 * torch.rand_like(luck).round(), clean)
    return clean * inside, (inside & ~overlay).float()


def make(count: int, pictures: Tensor, rgb: bool) -> Clips:
    dice = Dice(count)
    kind, coding = dice.uniform(0, 1), dice.uniform(0, 1)
    has_camera_noise, has_white_noise = kind < 0.52, (kind >= 0.52) & (kind < 0.74)
    subsampled = dice.coin(0.35 if rgb else 1) > 0
    has_video_codec = subsampled & (coding < 0.55)
    has_jpeg = (coding > (0.6 if rgb else 0.88)) & ~has_white_noise

    clean, vectors = film(dice, pictures, is_drawn=kind > 0.84)
    clean, noisy = framed(dice, clean)
    white = has_white_noise * torch.where(
        has_video_codec, dice.log_uniform(1.5, 10), dice.log_uniform(1.5, 30)
    )
    noise = has_camera_noise * dice.log_uniform(0.8, 14) * camera_noise(dice, clean)
    damaged = to_bytes(clean + noisy * (noise + ~subsampled * white * torch.randn_like(clean)))
    damaged = encode(damaged.movedim(2, -1), has_jpeg, through_jpeg).movedim(-1, 2)

    clean_i420 = to_bytes(to_i420(to_bytes(clean).float()))
    i420 = to_i420(damaged.float())
    halved = noisy[..., ::2, ::2].flatten(2)
    noisy = torch.cat([noisy.flatten(2), halved, halved], 2)
    i420 = to_bytes(i420 + white.view(-1, 1, 1) * noisy * torch.randn_like(i420))
    i420 = encode(i420, has_video_codec, through_video_codec)
    if not rgb:
        return Clips(clean_i420, i420, vectors)
    smooth = dice.coin(0.6)
    clean = torch.where(subsampled, from_i420(clean_i420, smooth), clean)
    damaged = torch.where(subsampled, from_i420(i420, smooth), damaged)
    return Clips(to_bytes(clean).flatten(2), to_bytes(damaged).flatten(2), vectors)


def components(frames: Tensor, rgb: bool) -> list[Tensor]:
    """Luma, and both chromas, as core/analysis/pyramid.h has them."""
    if not rgb:
        return planes_of(frames)
    red, green, blue = frames.float().view(-1, 3, SIDE, SIDE).split(1, 1)
    chroma = torch.cat([(red - blue) / 2, (2 * green - red - blue) / 4], 1) + 128
    return [(red + 2 * green + blue) / 4, chroma]
