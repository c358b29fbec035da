# SPDX-License-Identifier: LGPL-2.1-or-later
"""case.py WEIGHTS CASE writes two frames, and what the network makes of each.

tests/kernels/denoise-network.c has the layout, and holds the C to it.
"""

import sys
from pathlib import Path

import torch
from network import TONES, Evidence, Network, cell_spectrum, features, log2
from torch import Tensor
from torch.nn import functional

SIDE = 96


def paint(components: int, side: int) -> list[Tensor]:
    """Two frames of still tiles, under noise that is stronger to the right."""
    scene = functional.interpolate(60 + 120 * torch.rand(1, components, 5, 5), side)
    noises = functional.avg_pool2d(torch.randn(2, components, side + 1, side + 1), 2, 1)
    return list((scene + torch.linspace(3, 6, side) * noises).round().split(1))


def main() -> None:
    torch.manual_seed(1)
    network = Network()
    network.load_bytes(Path(sys.argv[1]).read_bytes())
    frames = list(zip(paint(1, SIDE), paint(2, SIDE // 2), strict=True))
    case = b""
    for number, planes in enumerate(frames):
        tones = (functional.avg_pool2d(planes[0], 4) - 16) * ((TONES - 1) / 219)
        yes, has_past = torch.ones(()), torch.full((1, 1, 1, 1), number > 0)
        patches = []
        for part, plane in enumerate(planes):
            residual = cell_spectrum(plane - frames[0][part])
            cells = functional.avg_pool2d(tones, part + 1)
            known = Evidence(plane, residual, torch.ones_like(cells), cells, 0 * yes, yes, has_past)
            patches.append(features(known, part > 0, part > 0))
            case += plane.byte().numpy().tobytes()
        for noise in network(patches, yes):
            factors = torch.cat([noise.tones, noise.sectors], -1)
            logs = log2(torch.cat([noise.bands.flatten(2), factors.flatten(2)], -1))
            case += logs.detach().numpy().astype("<f4").tobytes()
    Path(sys.argv[2]).write_bytes(case)


if __name__ == "__main__":
    main()
