# SPDX-License-Identifier: LGPL-2.1-or-later
"""See manual.sh. Prints TAP."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import gi

gi.require_versions({"Gst": "1.0", "GstRtspServer": "1.0"})
from gi.repository import GLib, GObject, Gst, GstRtspServer  # noqa: E402

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
AWKWARD_NAME = 'a "clip" ! 100% é\\n\'s.mkv'
CAMERA = "rtsp://camera.example/live"
TEST_SCENE = "videotestsrc num-buffers=10 ! video/x-raw,format=I420,width=320,height=240"
FIXTURES = {
    "clip.mkv": f"{TEST_SCENE} ! x264enc ! matroskamux",
    "mask.mkv": f"{TEST_SCENE.replace('num', 'pattern=ball num')} ! x264enc ! matroskamux",
    "mask.png": f"{TEST_SCENE.replace('num-buffers=10', 'pattern=ball num-buffers=1')} "
    "! videoconvert ! pngenc",
}
# Each ready pipeline, with the arguments to try it on.
READY = {
    "camera-wall": [AWKWARD_NAME, "clip.mkv", "mask.mkv"],
    "gpu-decode": [AWKWARD_NAME],
    "remove-background": [AWKWARD_NAME, "mask.mkv", "subject.mkv"],
}


class Skip(Exception):
    pass


def serve_camera():
    """Returns the address of an RTSP camera on the loopback interface."""
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(
        "videotestsrc is-live=true ! video/x-raw,format=I420 "
        "! x264enc tune=zerolatency ! rtph264pay name=pay0"
    )
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
    server.get_mount_points().add_factory("/live", factory)
    server.attach(None)
    threading.Thread(target=GLib.MainLoop().run, daemon=True).start()
    return f"rtsp://127.0.0.1:{server.get_bound_port()}/live"


def have_gpu():
    element = Gst.ElementFactory.make("cudahisteq")
    started = element.set_state(Gst.State.PAUSED) != Gst.StateChangeReturn.FAILURE
    element.set_state(Gst.State.NULL)
    return started


def run(command, needs="", status=0):
    if re.search(r"\b(cuda[a-z]+|nvh264dec)\b", needs) and not GPU:
        raise Skip("needs an NVIDIA GPU")
    command = [str(word).replace(CAMERA, LOOPBACK_CAMERA) for word in command]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def launch_lines():
    """With the Python blocks that make files for them, in the order of their pages."""
    sources = [*PAGES, *sorted((ROOT / "gst/elements").glob("*.c"))]
    for path in sources:
        text = path.read_text().replace("\\\n", " ")
        pattern = (
            r"^(?: \* )?((?:GST_\w+=\S+ )?gst-launch-1\.0 [^\n]*)|^```python\n(import .*?)^```"
        )
        for line, program in re.findall(pattern, text, re.M | re.S):
            command = ["bash", "-c", line] if line else [sys.executable, "-c", program]
            title = " ".join(line.split()) or "Python block"
            yield f"{path.name}: {title}", lambda c=command, text=line: run(c, text)


def ready_pipelines():
    for path in sorted((ROOT / "pipelines").iterdir()):
        if (
            path.is_file()
            and re.search(r"^ *(\S+ )?launch |gst-launch", path.read_text(), re.M)
            and os.access(path, os.X_OK)
        ):
            yield path.name, lambda p=path: run([p, *READY[p.name]], p.read_text())


def check_example(program):
    output = run([program])
    means = [int(mean) for mean in re.findall(r"mean (\d+)", output)]
    assert output.count("histogram of 76800 pixels") == len(means) == 20, output
    assert "presets" not in output, output
    assert 80 < means[9] < 150 and abs(means[10] - (means[9] + 26.5) / 2) < 3, means
    if not GPU:
        assert re.search(
            "error: cuda(histeq|wavelet) cannot start", run([program, "cuda"], status=1)
        )


def property_rows(page):
    """The Property | Default | Meaning rows of a page, as name and default."""
    tables = re.findall(r"^\| Property \| Default .*\n.*\n((?:\|.*\n)+)", page.read_text(), re.M)
    return dict(re.findall(r"^\| `([\w-]+)` \| `?(.*?)`? \|", "".join(tables), re.M))


def is_default(text, spec, value):
    if not spec.flags & GObject.ParamFlags.WRITABLE:
        return text == "read only"
    if isinstance(value, GObject.GEnum):
        return text == value.value_nick
    if isinstance(value, bool | str):
        return text == (str(value).lower() or "none")
    return float(text.replace("−", "-")) == value


def check_properties(name):
    pages = [name, "elements", *(["transform"] if name == "wavelet" else [])]
    rows = [row for page in pages for row in property_rows(ROOT / f"docs/{page}.md").items()]
    element = Gst.ElementFactory.make("auto" + name)
    specs = {s.name: s for s in element.list_properties() if s.name not in ("name", "parent")}
    assert {row[0] for row in rows} == set(specs), {row[0] for row in rows} ^ set(specs)
    for key, text in rows:
        assert is_default(text, specs[key], element.get_property(key)), (key, text)
        assert len(specs[key].blurb) > 15, key


def check_links():
    for page in PAGES:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), (page.name, target)


def all_checks():
    yield "links", check_links
    for feature in Gst.Registry.get().get_feature_list_by_plugin("enhance"):
        if (name := feature.get_name()).startswith("auto"):
            yield f"properties of {name}", lambda n=name: check_properties(n[4:])
    built = Path(os.environ["ENHANCE_BUILD"])
    for program in (built / "pipelines/embed", ROOT / "pipelines/examples/embed.py"):
        yield f"example {program.name}", lambda p=program: check_example(p)
    yield from ready_pipelines()
    yield from launch_lines()


def main():
    for name, pipeline in FIXTURES.items():
        run(["bash", "-c", f"gst-launch-1.0 {pipeline} ! filesink location={name}"])
    shutil.copy("clip.mkv", AWKWARD_NAME)
    os.environ["REAL_GST_LAUNCH"] = shutil.which("gst-launch-1.0")
    os.environ["PATH"] = f"{Path(__file__).resolve().parent / 'bin'}:{os.environ['PATH']}"

    checks = list(all_checks())
    print(f"1..{len(checks)}")
    for number, (title, check) in enumerate(checks, 1):
        try:
            check()
            print(f"ok {number} {title}")
        except Skip as reason:
            print(f"ok {number} {title} # SKIP {reason}")
        except Exception as error:
            print(f"not ok {number} {title}\n# " + repr(error).replace("\\n", "\n# "))


Gst.init([])
GPU = have_gpu()
LOOPBACK_CAMERA = serve_camera()
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    main()
