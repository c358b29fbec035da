# SPDX-License-Identifier: LGPL-2.1-or-later
"""The network of core/denoise/encode.h and infer.h, and the energies that it reads.

Planes are indexed by clip, component, row and column. Lists hold luma, and then both chromas.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

FEATURES, HIDDEN, CHANNELS, HEADS = 24, 32, 32, 4
WIDE, CONTEXT, BANDS = 64, 48, 8
TONES, SECTORS_ALONG = 16, 4


def log2(value: Tensor) -> Tensor:
    """Exact at powers of 2, and straight in between."""
    mantissa, exponent = torch.frexp(value.detach())
    return exponent - 2 + 2 * value * (mantissa / value.detach())


def exp2(value: Tensor) -> Tensor:
    value = value.clamp(-20, 20)
    whole = value.detach().floor()
    return whole.exp2() * (1 + value - whole)


def haar(plane: Tensor) -> list[Tensor]:
    """The sum, and the three differences, of each 2x2."""
    top, bottom = plane[..., ::2, :], plane[..., 1::2, :]
    sums, steps = top + bottom, top - bottom
    return [p[..., ::2] + sign * p[..., 1::2] for p in (sums, steps) for sign in (1, -1)]


def cell_spectrum(plane: Tensor) -> list[Tensor]:
    """The edge and diagonal energies of two levels, and the mean, of each 4x4."""
    sums, across, down, diagonal = haar(plane)
    fine = [functional.avg_pool2d(e, 2) for e in ((across**2 + down**2) / 8, diagonal**2 / 4)]
    sums, across, down, diagonal = haar(sums)
    return [*fine, (across**2 + down**2) / 32, diagonal**2 / 16, sums / 16]


def patch_energies(cells: list[Tensor]) -> list[Tensor]:
    """Eight energies of each 16x16, and its squared mean."""
    bands = [functional.avg_pool2d(band, 4) for band in cells[:4]]
    quarters = functional.avg_pool2d(2 * cells[0] + cells[1], 2) * (4 / 3)
    sums, *steps = haar(cells[4])
    third = functional.avg_pool2d(torch.stack(steps).square().sum(0), 2) * (4 / 3)
    sums, *steps = haar(sums)
    power = torch.stack(steps).square().sum(0) / 256 + third * (3 / 64)
    least, most = -functional.max_pool2d(-quarters, 2), functional.max_pool2d(quarters, 2)
    return [*bands, third, power, least, most, (sums / 16) ** 2]


class Evidence(NamedTuple):
    """Of luma, or of both chromas."""

    frame: Tensor
    residual: list[Tensor]  # the spectrum of its cells
    relative_variance: Tensor  # by cell, as is the next
    tones: Tensor
    moved: Tensor  # by patch, as is the next
    changed: Tensor
    has_past: Tensor  # by clip


@torch.no_grad()
def features(evidence: Evidence, is_chroma: bool, is_halved: bool) -> Tensor:
    own = patch_energies(cell_spectrum(evidence.frame))[:8]
    logs = log2(torch.stack(own + patch_energies(evidence.residual), -1) + 1 / 256) / 4
    inside = evidence.relative_variance * (evidence.relative_variance < 2)
    share = 1 / (1 + functional.avg_pool2d(inside, 4))
    tone = functional.avg_pool2d(evidence.tones, 4) / (TONES - 1)
    one = torch.ones_like(own[0])
    past = torch.stack([one * f for f in (2 * share - 1, evidence.moved, evidence.changed, 1)], -1)
    past = torch.cat([logs[..., 8:], past], -1) * evidence.has_past[..., None]
    rest = torch.stack([one * f for f in (tone, float(is_chroma), float(is_halved))], -1)
    return torch.cat([rest, logs[..., :8], past], -1)


def describe(sums: Tensor, count: Tensor | float) -> Tensor:
    """Each head's share of the patches, and its weighted means."""
    heads = (sums / count).unflatten(-1, (HEADS, -1))
    share = heads[..., :1] + 1 / 1024
    return torch.cat([log2(share) / 4, heads[..., 1:] / share], -1).flatten(-2)


class Noise(NamedTuple):
    """Variances are a band's times a tone's times a sector's. Each has fresh, then lasting."""

    bands: Tensor
    tones: Tensor
    sectors: Tensor


class Network(nn.Module):
    def __init__(self) -> None:
        """The layers are in the order of EnhanceNetwork."""
        super().__init__()
        self.patch_1 = nn.Linear(FEATURES, HIDDEN)
        self.patch_2 = nn.Linear(HIDDEN, HIDDEN)
        self.channels = nn.Linear(FEATURES + HIDDEN, CHANNELS)
        self.context_1 = nn.Linear(2 * CHANNELS, WIDE)
        self.context_2 = nn.Linear(WIDE, CONTEXT)
        self.bands = nn.Linear(CONTEXT + CHANNELS, 2 * BANDS)
        self.group_1 = nn.Linear(CONTEXT + CHANNELS + 3, HIDDEN)
        self.factors = nn.Linear(HIDDEN, 2)
        with torch.no_grad():
            for layer in self.patch_1, self.patch_2, self.context_1, self.context_2, self.group_1:
                nn.init.kaiming_normal_(layer.weight)
            self.bands.weight *= 0.3
            self.bands.bias.copy_(torch.tensor([0.5] * BANDS + [-0.2] * BANDS))
            self.factors.weight *= 0.1

    def encode(self, patches: Tensor) -> Tensor:
        """Each head has a weight, and then values that are multiplied by it."""
        hidden = self.patch_2(self.patch_1(patches).relu()).relu()
        heads = self.channels(torch.cat([patches, hidden], -1)).unflatten(-1, (HEADS, -1))
        weight = 1 / (1 + exp2(-4 * heads[..., :1]))
        return torch.cat([weight, weight * heads[..., 1:].clamp(-7, 7)], -1).flatten(-2)

    def infer(self, patches: Tensor, channels: Tensor, others: Tensor) -> Noise:
        rows, columns = patches.shape[2:4]
        count, nodes = rows * columns, torch.arange(TONES)
        across, down = (torch.arange(n) * SECTORS_ALONG // n for n in (columns, rows))
        sector = (down[:, None] * SECTORS_ALONG + across).expand(patches.shape[:4])
        tone = (patches[..., 0] * (TONES - 1)).round()
        member = (
            torch.cat([g[..., None] == nodes for g in (tone, sector)], -1).flatten(2, 3).float()
        )
        channels = channels.flatten(2, 3)
        sums = channels.sum(2, keepdim=True)
        own = describe(sums, count)
        wide = self.context_1(torch.cat([own, others.expand_as(own)], -1)).relu()
        context = self.context_2(wide).relu()
        bands = self.bands(torch.cat([context, own], -1))

        members = member.sum(2)[..., None]
        local = describe(member.mT @ channels + sums / 32, members + count / 32) - own
        group = torch.arange(2 * TONES)[:, None].expand_as(members)
        is_tone = (group < TONES).float()
        about = [is_tone, is_tone * group / (TONES - 1), (members / count).sqrt()]
        inputs = torch.cat([context.expand(-1, -1, 2 * TONES, -1), local, *about], -1)
        factors = exp2(2 * self.factors(self.group_1(inputs).relu())).mT
        return Noise(exp2(4 * bands).view(*own.shape[:2], 2, BANDS), *factors.split(TONES, -1))

    def forward(self, patches: list[Tensor], has_colour: Tensor) -> list[Noise]:
        channels = [self.encode(p) for p in patches]
        luma, chroma = (describe(c.mean((1, 2, 3), keepdim=True)[:, 0], 1) for c in channels)
        others = [chroma * has_colour, luma]
        return [self.infer(*each) for each in zip(patches, channels, others, strict=True)]

    def to_bytes(self) -> bytes:
        """Each layer's biases, and then its weights by input, as little-endian floats."""
        layers = [torch.cat([layer.bias[None], layer.weight.T]) for layer in self.children()]
        values = torch.cat([layer.flatten() for layer in layers]).detach().cpu()
        return bytes(values.numpy().astype("<f4").tobytes())

    def load_bytes(self, data: bytes) -> None:
        values = torch.frombuffer(bytearray(data), dtype=torch.float32)
        for layer in self.children():
            count = layer.bias.numel() + layer.weight.numel()
            rows, values = values[:count].view(-1, len(layer.bias)), values[count:]
            layer.load_state_dict({"bias": rows[0], "weight": rows[1:].T})
