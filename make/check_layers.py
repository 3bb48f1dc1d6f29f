"""Fails on an #include that goes against the layers of docs/architecture.md, and on modules that
include each other in a circle. A module is a source file and its header, taken as one."""

import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

PUBLIC = ("bindings/c/include/",)
MODEL = ("runtime/model/",)
OPS = (*MODEL, "runtime/ops/")
BUILDER = (*OPS, "runtime/builder/")
COMPILER = (
    *OPS,
    "runtime/weights/",
    "runtime/builder/evaluate.h",
    "runtime/compiler/",
    "runtime/kernels/",
)
RUNTIME = ("runtime/",)
PROTOCOL = (*RUNTIME, "server/protocol/")
FILE = ("bindings/c/", "bindings/file/", *BUILDER)
FRONT_END = (
    "bindings/file/reading.h",
    "bindings/file/carry.h",
    "bindings/file/metadata.h",
    *BUILDER,
)

# What the files under each folder may include besides that folder. The longest match applies.
MAY_INCLUDE = {
    "runtime/model/": (),
    "runtime/kernels/": ("runtime/model/half.h",),
    "runtime/ops/": MODEL,
    "runtime/weights/": MODEL,
    "runtime/builder/": OPS,
    "runtime/compiler/": COMPILER,
    "runtime/executor/": COMPILER,
    "server/protocol/": RUNTIME,
    "server/": RUNTIME,
    "bindings/c/": PROTOCOL,
    "bindings/file/": FILE,
    "bindings/file/file.c": (
        *FILE,
        "bindings/tflite/tflite.h",
        "bindings/tflite/litertlm.h",
        "bindings/onnx/format.h",
    ),
    "bindings/file/metadata_json.c": (*FILE, *PROTOCOL),
    "bindings/onnx/": FRONT_END,
    "bindings/tflite/": FRONT_END,
    "bindings/webnn/": ("bindings/c/", "server/protocol/", *BUILDER),
    "bindings/cli/": (*PUBLIC, "runtime/model/half.h"),
    "bindings/node/": PUBLIC,
}
# Libraries that only some layers may know of.
LIBRARY_USERS = {
    "uv.h": ("server/",),
    "json-c/": ("server/", "bindings/"),
    "sys/socket.h": ("server/", "bindings/c/"),
    "sys/un.h": ("server/", "bindings/c/"),
    "node_api.h": ("bindings/node/",),
}
INCLUDE = re.compile(r'^\s*#\s*include\s*[<"]([^>"]+)[>"]', re.MULTILINE)


def resolve(source: Path, name: str) -> str | None:
    """The project's file that an include names, or None for a system header."""
    for folder in (source.parent, Path(), Path(PUBLIC[0])):
        if (folder / name).is_file():
            return str((folder / name).parent.resolve().relative_to(Path.cwd()) / Path(name).name)
    return None


def is_allowed(source: Path, layer: str, name: str) -> bool:
    if target := resolve(source, name):
        return target.startswith((layer, *MAY_INCLUDE[layer]))
    if name == "uv.h" and layer == "server/protocol/":
        return False  # The client library links the protocol, and must not need libuv.
    users = [users for library, users in LIBRARY_USERS.items() if name.startswith(library)]
    return not users or layer.startswith(users[0])


def read_modules(paths: list[str]) -> dict[str, set[str]]:
    """The other modules that each one includes."""
    included: dict[str, set[str]] = {}
    for source in (path for path in map(Path, paths) if not path.is_symlink()):
        module = str(source.with_suffix(""))
        targets = (resolve(source, name) for name in INCLUDE.findall(source.read_text()))
        others = {str(Path(target).with_suffix("")) for target in targets if target} - {module}
        included.setdefault(module, set()).update(others)
    return included


def find_circles(included: dict[str, set[str]]) -> Iterator[list[str]]:
    """Each ends where it begins. An include is dropped from each, so that the next one shows."""
    while True:
        try:
            TopologicalSorter({module: sorted(included[module]) for module in included}).prepare()
            return
        except CycleError as error:
            circle = error.args[1][::-1]
        included[circle[0]].remove(circle[1])
        yield circle


def main(paths: list[str]) -> int:
    faults = 0
    for source in map(Path, paths):
        layers = [layer for layer in MAY_INCLUDE if str(source).startswith(layer)]
        if not layers or {"tests", "stress"} & set(source.parts) or source.is_symlink():
            continue
        layer = max(layers, key=len)
        for name in INCLUDE.findall(source.read_text()):
            if not is_allowed(source, layer, name):
                print(f"{source}: {layer} may not include {name}", file=sys.stderr)
                faults += 1
    for circle in find_circles(read_modules(paths)):
        print(f"a circle of includes: {' -> '.join(circle)}", file=sys.stderr)
        faults += 1
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
