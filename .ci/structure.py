#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Checks the tree against docs/architecture.md. Its argument is a finished build folder."""

import graphlib
import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# Each may use itself and those before it, but cpu and cuda do not use each other.
TOPS = {"core": 0, "cpu": 1, "cuda": 1, "gst": 2}
ROOMS = {"base": 0, "runtime": 0, "analysis": 1}
GST_ROOMS = {"memory": 0, "base": 1, "elements": 2}
FILTER = 2

Graph = dict[Path, set[Path]]


def output(*command: str | Path, cwd: Path | None = None) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True, cwd=cwd).stdout


def may_use(user: Path, used: Path) -> bool:
    (top, room), (its_top, its_room) = user.parts[:2], used.parts[:2]
    if top != its_top and TOPS[top] <= TOPS[its_top]:
        return False
    if top == "gst":
        return its_top != "gst" or GST_ROOMS.get(room, 3) >= GST_ROOMS[its_room]
    rank = ROOMS.get(its_room, FILTER)
    return room == its_room or (rank < FILTER and rank <= ROOMS.get(room, FILTER))


def includes(sources: list[Path]) -> Graph:
    return {
        path: {Path(name) for name in re.findall(r'#include "(.*)"', path.read_text())}
        & set(sources)
        for path in sources
    }


def calls(build: Path, commands: list[dict[str, str]]) -> Graph:
    """Which files' symbols each file needs, as the linker sees it."""
    owners: dict[str, Path] = {}
    needs: dict[Path, set[str]] = {}
    for command in commands:
        source = Path(command["file"].removeprefix("../"))
        for line in output("nm", "-gP", build / command["output"]).splitlines():
            name, kind = line.split()[:2]
            if kind == "U":
                needs.setdefault(source, set()).add(name)
            else:
                owners[name] = source
    return {path: {owners[n] for n in names if n in owners} for path, names in needs.items()}


def compiles_alone(header: Path, build: Path, commands: list[dict[str, str]]) -> str:
    """Returns the compiler's complaints."""
    if header.suffix == ".cuh":
        words = ["nvcc", "-std=c++20", "-I..", "-x", "cu", "-ptx", "-o", "/dev/null"]
        words += re.findall(r"-ccbin (\S+)", (build / "build.ninja").read_text())[:1]
        words.insert(-1, "-ccbin")
    else:
        like = next(c for c in commands if c["file"].startswith(f"../{header.parts[0]}/"))
        words = shlex.split(like["command"].split(" -MD ")[0])
        words += ["-fopenmp", "-fsyntax-only", "-w", "-x", "c"]
    words += ["-include", str(header.resolve()), "/dev/null"]
    done = subprocess.run(words, capture_output=True, text=True, cwd=build)
    return f"{header} does not compile alone:\n{done.stderr}" if done.returncode else ""


def main() -> None:
    build = Path(sys.argv[1])
    commands = [
        command
        for command in json.loads((build / "compile_commands.json").read_text())
        if command["file"].split("/")[1] in TOPS
    ]
    sources = [p for top in TOPS for p in Path(top).rglob("*") if re.match(r"\.(c|h)", p.suffix)]
    faults = []
    for graph in includes(sources), calls(build, commands):
        faults += [f"{a} may not use {b}" for a in graph for b in graph[a] if not may_use(a, b)]
        try:
            graphlib.TopologicalSorter(graph).prepare()
        except graphlib.CycleError as error:
            faults.append("A circle: " + " ".join(map(str, error.args[1])))
    built = {command["file"].split("/")[1] for command in commands}
    headers = [p for p in sources if p.suffix in (".h", ".cuh") and p.parts[0] in built]
    with ThreadPoolExecutor(2) as pool:
        faults += filter(None, pool.map(lambda h: compiles_alone(h, build, commands), headers))
    sys.exit("\n".join(faults) or None)


main()
