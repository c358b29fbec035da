# SPDX-License-Identifier: LGPL-2.1-or-later
"""What real encoders make of one clip. Each call may run on its own thread."""

import io
import random
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scenes import SIDE

Bytes = NDArray[np.uint8]


def through_jpeg(rgb: Bytes, chance: random.Random) -> Bytes:
    """Takes frames of rows of pixels."""
    quality = chance.randrange(88, 99) if chance.random() < 0.55 else chance.randrange(40, 88)
    subsampling = chance.randrange(3)

    def code(frame: Bytes) -> Bytes:
        file = io.BytesIO()
        Image.fromarray(frame).save(file, "JPEG", quality=quality, subsampling=subsampling)
        return np.asarray(Image.open(file))

    return np.stack([code(frame) for frame in rgb])


def through_video_codec(i420: Bytes, chance: random.Random) -> Bytes:
    """Takes frames of I420."""
    if chance.random() < 0.85:
        command, decoded = ["x264", "--threads", "1", "--quiet"], "--dump-yuv"
        presets = ["superfast", "veryfast", "veryfast", "fast", "medium"]
    else:
        command, decoded = ["x265", "--pools", "none", "-F", "1", "--log-level", "none"], "--recon"
        presets = ["ultrafast", "veryfast"]
    command += ["--preset", chance.choice(presets), "--crf", f"{chance.uniform(15, 30):.1f}"]
    command += ["--keyint", chance.choice(["10", "250", "250"]), "--no-progress"]
    command += ["--tune", "zerolatency"] if chance.random() < 0.35 else []
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.yuv").write_bytes(i420.tobytes())
        command += ["--input-res", f"{SIDE}x{SIDE}", "--fps", "25", decoded, "out.yuv"]
        subprocess.run([*command, "-o", "stream", "in.yuv"], cwd=folder, check=True)
        return np.fromfile(Path(folder, "out.yuv"), np.uint8).reshape(i420.shape)
