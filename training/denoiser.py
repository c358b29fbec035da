# SPDX-License-Identifier: LGPL-2.1-or-later
"""The passes of core/denoise/ at default settings, so that gradients can flow through them."""

import math
import re
from pathlib import Path

import torch
from network import BANDS, SECTORS_ALONG, TONES, Noise, exp2
from torch import Tensor
from torch.nn import functional

CORE = Path(__file__).parent.parent / "core"
TUNING = {
    name: float(value)
    for room in ("analysis", "denoise")
    for name, value in re.findall(
        r"#define ENHANCE_(\w+) ([\d.]+)f", (CORE / room / "tuning.h").read_text()
    )
}


def moved(plane: Tensor, vectors: Tensor, mode: str, padding: str) -> Tensor:
    """The vectors are shares of the plane's side."""
    side = plane.shape[-1]
    along = (2 * torch.arange(side) + 1) / side - 1
    grid = torch.stack(torch.meshgrid(along, along, indexing="xy"))
    grid = grid + 2 * functional.interpolate(vectors, side)
    return functional.grid_sample(plane, grid.movedim(1, -1), mode, padding, align_corners=False)


def predict(average: Tensor, relative_variance: Tensor, vectors: Tensor) -> tuple[Tensor, Tensor]:
    has_moved = (vectors != 0).any(1, keepdim=True).float()
    added = TUNING["VARIANCE_MOVED"] * functional.interpolate(
        has_moved, relative_variance.shape[-1]
    )
    outside = TUNING["VARIANCE_OUTSIDE"]
    carried = moved(relative_variance - outside, vectors, "nearest", "zeros") + outside + added
    return moved(average, vectors, "bicubic", "border"), carried


def by_cell(noise: Noise, tones: Tensor) -> Tensor:
    """The factors of fresh and of lasting noise."""
    side = tones.shape[-1]
    weights = (1 - (tones.flatten(2)[:, :, None] - torch.arange(TONES)[:, None]).abs()).relu()
    sectors = noise.sectors.reshape(len(tones), -1, SECTORS_ALONG, SECTORS_ALONG)
    sectors = functional.interpolate(sectors, side, mode="bilinear")
    return (noise.tones @ weights).view_as(sectors).mul(sectors).unflatten(1, (-1, 2))


def ceiling(patches: Tensor, luma: Tensor) -> Tensor:
    """Of the network's variances, by clip and component, if the meter finds plenty of noise."""
    own, lumas = (
        (4 * (p[..., 10] - p[..., 9]) < math.log2(TUNING["UNEVEN"])).float().mean((2, 3))
        for p in (patches, luma)
    )
    faint, strong = TUNING["FAINT_SHARE"], TUNING["STRONG_SHARE"]
    trust = ((own.maximum(lumas) - faint) / (strong - faint)).clamp(0, 1)
    return exp2(TUNING["FAINT_OCTAVES"] + 10 * trust)


def around(plane: Tensor, middle: float) -> Tensor:
    plane = functional.pad(plane, (1, 1, 1, 1), "replicate")
    plane = plane[..., :-2] + middle * plane[..., 1:-1] + plane[..., 2:]
    return plane[..., :-2, :] + middle * plane[..., 1:-1, :] + plane[..., 2:, :]


def weigh(residual: list[Tensor], relative_variance: Tensor, fresh: Tensor) -> list[Tensor]:
    """The prediction's share, its drift, and the new relative variance."""
    fine, middle, coarse = ((2 * fresh[:, :, b] + fresh[:, :, b + 1]) / 3 + 1e-6 for b in (0, 2, 4))
    expected = 1 + relative_variance
    mean = around(residual[4], 1) / 9
    drifted = mean**2 * 144 / coarse
    gain = (1 - TUNING["DRIFT_MARGIN"] * expected / (drifted + 1e-3)).clamp(TUNING["DRIFT_LEAST"])
    excused = TUNING["DRIFT_EXCUSE"] / 9 * drifted * gain * (2 - gain)
    energies = {
        "FINE": around(2 * residual[0] + residual[1], 2) / (48 * fine),
        "MIDDLE": around(2 * residual[2] + residual[3], 2) / (48 * middle),
        "MEAN": around(residual[4] ** 2, 1) * (16 / 9) / coarse - excused,
    }
    mismatch = sum(
        TUNING[f"{name}_WEIGHT"] * (energy - TUNING[f"{name}_MARGIN"] * expected).relu()
        for name, energy in energies.items()
    )
    kept = (1 / (expected + mismatch)).clamp(max=1 - TUNING["LEAST_GAIN"])
    left = kept**2 * (relative_variance + TUNING["VARIANCE_MISMATCH"] * mismatch) + (1 - kept) ** 2
    return [kept, gain * mean, left.clamp(max=1)]


def pairs(plane: Tensor, spacing: int, axis: int) -> tuple[Tensor, Tensor]:
    further = plane.roll(-spacing, axis)
    return plane + further, plane - further


def unpair(sums: Tensor, steps: Tensor, spacing: int, axis: int) -> Tensor:
    return sums + steps + (sums - steps).roll(spacing, axis)


def enlarge(plane: Tensor) -> Tensor:
    plane = functional.interpolate(plane, scale_factor=2)
    return pairs(pairs(plane, 1, -1)[0], 1, -2)[0]


def shrink(average: Tensor, variances: Tensor) -> Tensor:
    """Takes each band's variance by cell. The edges wrap around, where the C mirrors them."""
    gains = [4 * TUNING["THRESHOLD_1"], 16 * TUNING["THRESHOLD_2"]]
    gains += [4 * TUNING["THRESHOLD_3"], TUNING["THRESHOLD_3"]]
    removed = torch.zeros(())
    for level in reversed(range(BANDS // 2)):
        scale, spacing = max(level - 1, 0), 2 if level else 1
        sheet = functional.avg_pool2d(average, 2**scale)
        sheet = pairs(pairs(sheet, 1, -1)[0], 1, -2)[0] if level else sheet
        sums, steps = pairs(sheet, spacing, -1)
        bands = torch.stack([pairs(sums, spacing, -2)[1], *pairs(steps, spacing, -2)], 2)
        energy = bands**2
        for axis in -1, -2:
            energy = energy + energy.roll(spacing, axis) + energy.roll(-spacing, axis)
        edge, diagonal = variances[:, :, 2 * level], variances[:, :, 2 * level + 1]
        limits = torch.stack([edge, edge, diagonal * TUNING["THRESHOLD_DIAGONAL"]], 2)
        limits = 9 * gains[level] * limits.roll((-scale, -scale), (-1, -2))
        limits = functional.interpolate(limits.flatten(1, 2), sheet.shape[-1]).view_as(bands)
        down, across, both = (bands * (limits / (energy + 1e-4)).clamp(max=1) ** 2).unbind(2)
        coarser = enlarge(removed) if level in (1, 2) else removed
        columns = unpair(coarser, down, spacing, -2), unpair(across, both, spacing, -2)
        removed = unpair(*columns, spacing, -1) / 16
    return average - removed
