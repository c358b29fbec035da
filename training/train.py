# SPDX-License-Identifier: LGPL-2.1-or-later
"""Trains the denoiser's network, and writes its weights."""

import argparse
import random
from collections.abc import Callable
from pathlib import Path

import clips
import pictures
import torch
from denoiser import by_cell, ceiling, predict, shrink, weigh
from network import BANDS, TONES, Evidence, Network, cell_spectrum, features
from scenes import FRAMES, SIDE
from torch import Tensor
from torch.nn import functional

UNROLLED = 2  # frames through which gradients flow
WINDOW = SIDE // 2  # of a frame, on which the loss is taken
LEAST_ERROR = 0.12  # squared levels; less than rounding costs is no gain
STILLS = 0.3, 0.5  # the shares of I420 and of RGB clips whose frames have no past
MODESTY = 0.005  # decibels that the logarithm of a variance costs


def window(plane: Tensor, corner: Tensor, per_sample: int) -> Tensor:
    """Halved chroma is as large as the window already."""
    side = WINDOW // per_sample
    if plane.shape[-1] == side:
        return plane
    rows, columns = corner[:, None] * (4 // per_sample) + torch.arange(side)
    return plane.index_select(-2, rows).index_select(-1, columns)


class Streams:
    """Clips of one format. Each goes on from the frame and the average at which it was left."""

    def __init__(self, count: int, photographs: Tensor, rgb: bool) -> None:
        step = min(count, 128 if torch.cuda.is_available() else 8)
        made = [clips.make(step, photographs, rgb) for _ in range(count // step)]
        self.clips = clips.Clips(*(torch.cat(parts) for parts in zip(*made, strict=True)))
        self.rgb = rgb
        self.averages = clips.components(self.clips.damaged[:, 0], rgb)
        self.variances = [torch.ones_like(a[..., ::4, ::4]).contiguous() for a in self.averages]
        self.position = torch.zeros(count, dtype=torch.long)
        self.is_still = torch.rand(count) < STILLS[rgb]

    def gather(
        self, chosen: Tensor, at: Tensor, averages: list[Tensor], variances: list[Tensor]
    ) -> tuple[list[Evidence], list[Tensor]]:
        """Returns the residuals too."""
        frames = clips.components(self.clips.damaged[chosen, at], self.rgb)
        before = clips.components(self.clips.damaged[chosen, at - 1], self.rgb)
        vectors = self.clips.vectors[chosen, at] / SIDE
        has_past = ((at > 0) & ~self.is_still[chosen]).view(-1, 1, 1, 1)
        black, white = (0, 255) if self.rgb else (16, 235)
        evidence, residuals = [], []
        for part, frame in enumerate(frames):
            cells = frame.shape[-1] // 4
            prediction, variance = predict(averages[part], variances[part], vectors)
            residuals.append(frame - prediction)
            brightness = functional.avg_pool2d(frames[0], 8 if part else 4)
            tones = (functional.interpolate(brightness, cells) - black) / (white - black)
            moved = (vectors != 0).any(1, keepdim=True).float()
            evidence.append(
                Evidence(
                    frame,
                    cell_spectrum(residuals[-1]),
                    variance,
                    tones.clamp(0, 1) * (TONES - 1),
                    functional.interpolate(moved, cells // 4),
                    functional.max_pool2d((frame != before[part]).float(), 16),
                    has_past,
                )
            )
        return evidence, residuals

    def loss(self, network: Network, batch: int) -> Tensor:
        count = len(self.position)
        chosen = torch.arange(batch) * (count // batch) + torch.randint(count // batch, (batch,))
        averages = [average[chosen] for average in self.averages]
        variances = [variance[chosen] for variance in self.variances]
        has_colour = torch.rand(batch, 1, 1, 1) < 0.88
        windows, excess = [], torch.zeros(())
        for step in range(UNROLLED):
            at = (self.position[chosen] + step) % FRAMES
            evidence, residuals = self.gather(chosen, at, averages, variances)
            patches = [features(e, i > 0, i > 0 and not self.rgb) for i, e in enumerate(evidence)]
            corner = torch.randint((SIDE - WINDOW) // 4 + 1, (2,))
            clean = clips.components(self.clips.clean[chosen, at], self.rgb)
            parts = []
            for i, noise in enumerate(network(patches, has_colour)):
                known = evidence[i]
                noises = noise.bands[..., None, None] * by_cell(noise, known.tones)[:, :, :, None]
                # Where smoothing costs nothing, nothing else would keep the variances small.
                excess = excess + noises[..., ::8, ::8].log1p().mean()
                most = ceiling(patches[i], patches[0])[:, :, None, None, None, None]
                fresh, lasting = noises.minimum(most).unbind(2)
                kept, drift, left = weigh(known.residual, known.relative_variance, fresh)
                kept, drift = (
                    functional.interpolate(p, scale_factor=4)
                    for p in (kept * known.has_past, drift)
                )
                averages[i] = known.frame - kept * (residuals[i] - drift)
                variances[i] = torch.where(known.has_past, left, 1)
                remaining = window(variances[i][:, :, None] * fresh + lasting, corner, 4)
                parts.append(
                    [window(averages[i], corner, 1), remaining, window(clean[i], corner, 1)]
                )
            windows.append([torch.cat(both, 1) for both in zip(*parts, strict=True)])
        for stored, new in zip(self.averages + self.variances, averages + variances, strict=True):
            stored[chosen] = new.detach()
        self.position[chosen] = (at + 1) % FRAMES

        average, remaining, target = (torch.cat(both) for both in zip(*windows, strict=True))
        # The weights must serve three levels as well as four.
        has_fourth = torch.rand(len(average), 1, 1, 1, 1) < 0.4
        remaining = remaining * (has_fourth | (torch.arange(BANDS)[:, None, None] < 6))
        errors = (shrink(average, remaining) - target)[..., 8:-8, 8:-8].square().mean((2, 3))
        decibels = 10 * (errors + LEAST_ERROR).log10()
        return decibels[:, 0].mean() + 0.5 * decibels[:, 1:].mean() + MODESTY * excess


def recorded(step: Callable[[], None]) -> Callable[[], None]:
    """A step has thousands of small kernels, which a GPU runs faster as one graph."""
    if not torch.cuda.is_available():
        return step
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda.synchronize()
        for _ in range(3):
            step()
        torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return lambda: graph.replay()


def train(network: Network, formats: list[Streams], options: argparse.Namespace) -> None:
    on_gpu = torch.cuda.is_available()
    rate, total = torch.tensor(0.0), torch.tensor(0.0)
    optimiser = torch.optim.Adam(
        network.parameters(), rate, (0.9, 0.99), capturable=on_gpu, fused=on_gpu
    )

    def step() -> None:
        optimiser.zero_grad()
        for streams in formats:
            loss = streams.loss(network, options.batch)
            loss.backward()
            total.add_(loss.detach() / len(formats))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2)
        optimiser.step()

    run = recorded(step)
    for done in range(options.steps):
        rate.fill_(options.rate * min((done + 1) / 100, 1.002 - done / options.steps))
        run()
        if done % 250 == 249 or done == options.steps - 1:
            options.weights.write_bytes(network.to_bytes())
            print(f"step {done + 1}: {total.item() / (done % 250 + 1):.3f} dB", flush=True)
            total.zero_()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photographs", type=Path, help="a folder; made from /usr/share if missing")
    parser.add_argument("weights", type=Path)
    parser.add_argument("--clips", type=int, default=2048, help="of each format")
    parser.add_argument("--steps", type=int, default=7500)
    parser.add_argument("--batch", type=int, default=32, help="clips of each format")
    parser.add_argument("--rate", type=float, default=4e-3, help="of learning, at first")
    parser.add_argument("--start", type=Path, help="weights to go on from")
    options = parser.parse_args()

    if not options.photographs.exists():
        pictures.reduce_photographs(Path("/usr/share"), options.photographs)
    torch.manual_seed(1)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    photographs = pictures.load(options.photographs, random.Random(1)).to(device)
    torch.set_default_device(device)
    formats = [Streams(options.clips, photographs, rgb) for rgb in (False, True)]
    print("The clips are made", flush=True)
    network = Network()
    if options.start:
        network.load_bytes(options.start.read_bytes())
    train(network, formats, options)


if __name__ == "__main__":
    main()
