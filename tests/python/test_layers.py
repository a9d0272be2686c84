"""Each layer includes only those above it."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
LAYERS = ["overtone", "core", "backend", "offload", "engine", "methods", "workflow", "capi"]


def includes(folder):
    files = [path for path in (ROOT / folder).rglob("*.[ch]*") if path.is_file()]
    assert files
    return [
        (path.name, name)
        for path in files
        for name in re.findall(r'#include "(\w+/.*)"', path.read_text())
    ]


def test_every_folder_is_a_layer():
    assert {path.name for path in (ROOT / "src").iterdir()} == set(LAYERS[1:])


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_includes_only_those_above_it(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    found = includes("include" if layer == "overtone" else f"src/{layer}")
    assert [pair for pair in found if pair[1].split("/")[0] not in allowed] == []


@pytest.mark.parametrize("plugin", ["cuda", "webgpu"])
def test_nothing_else_includes_a_plug_in(plugin):
    everywhere = includes("src") + includes("python/bindings")
    inside = includes(f"src/backend/{plugin}")
    assert {pair for pair in everywhere if pair[1].startswith(f"backend/{plugin}/")} <= set(inside)


def test_methods_choose_no_device_and_start_no_threads():
    assert [pair for pair in includes("src/methods") if pair[1].startswith("offload/")] == []
    for path in (ROOT / "src/methods").rglob("*.*"):
        assert not re.search(r"#include <(thread|future)>|Device::k(Cuda|WebGpu)", path.read_text())
