#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Sends an application's own frames through gst-enhance and reads them back.

Needs Debian's python3-gi and gir1.2-gst-plugins-base-1.0.
"""

import argparse
import random
import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst  # noqa: E402

WIDTH, HEIGHT, FRAMES = 320, 240, 20


def capture(number: int) -> Gst.Buffer:
    """A dark, noisy ramp behind a fence."""
    noise = random.randbytes(WIDTH * HEIGHT)
    pixels = (2 + i % WIDTH // 8 + i // 8 % 2 * 6 + n % 5 for i, n in enumerate(noise))
    buffer = Gst.Buffer.new_wrapped(bytes(pixels))
    buffer.pts = number * Gst.SECOND // 30
    return buffer


def read_bus(pipeline: Gst.Pipeline) -> None:
    """Raises the pipeline's error, if it has one."""
    while message := pipeline.get_bus().pop():
        if message.type == Gst.MessageType.ERROR:
            raise message.parse_error()[0]
        if message.has_name("histeq"):
            report = message.get_structure()
            _, histogram = report.get_array("histogram")
            pixels = sum(histogram.get_nth(n) for n in range(histogram.n_values))
            print(f"histogram of {pixels} pixels, gain {report.get_value('gain'):.1f}")


def run(pipeline: Gst.Pipeline) -> None:
    source, histeq, sink = (pipeline.get_by_name(name) for name in ("in", "histeq", "out"))
    if not histeq.load_preset("low-light"):
        print("the presets are not installed", file=sys.stderr)
    pipeline.set_state(Gst.State.PLAYING)
    read_bus(pipeline)
    for number in range(FRAMES):
        # Any thread may set a property. It counts from the next frame.
        if number == FRAMES // 2:
            histeq.set_property("strength", 0.5)
        source.emit("push-buffer", capture(number))
        sample = None
        while not sample:
            sample = sink.emit("try-pull-sample", 100 * Gst.MSECOND)
            read_bus(pipeline)
        pixels = sample.get_buffer().extract_dup(0, WIDTH * HEIGHT)
        print(f"frame {number}: mean {sum(pixels) / len(pixels):.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", nargs="?", default="auto", choices=("auto", "cpu", "cuda"))
    backend = parser.parse_args().backend
    Gst.init([])
    try:
        pipeline = Gst.parse_launch(
            "appsrc name=in format=time "
            f"caps=video/x-raw,format=GRAY8,width={WIDTH},height={HEIGHT},framerate=30/1 "
            f"! {backend}wavelet ! {backend}histeq name=histeq post-messages=true "
            "! appsink name=out sync=false"
        )
        try:
            run(pipeline)
        finally:
            pipeline.set_state(Gst.State.NULL)
    except GLib.Error as error:
        sys.exit(f"error: {error.message}")


if __name__ == "__main__":
    main()
