"""Check the built library and its headers: exports, loading, and NNAPI's ABI."""

import ctypes
import json
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

BUILD = Path(os.environ.get("NNAPID_BUILD", "build"))
ABI = Path(os.environ.get("NNAPID_SHARED", "../shared")) / "cts/abi.json"
LIBRARY = BUILD / "lib/libneuralnetworks.so"


def output_of(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def declared_in(header):
    text = re.sub(r"/\*.*?\*/", "", (BUILD / "include" / header).read_text(), flags=re.DOTALL)
    return set(re.findall(r"\b((?:ANeuralNetworks\w*_|nnapid_)\w+)\(", text))


def facts_as_c(abi):
    for values in [*abi["enums"].values(), abi["constants"]]:
        for name, value in values.items():
            yield f"{name} == {value}"
    for name in abi["enums"]:
        yield f"sizeof({name}) == sizeof(int)"
    for name, layout in abi["structs"].items():
        yield f"sizeof({name}) == {layout['size']} && _Alignof({name}) == {layout['alignment']}"
        for field in layout["fields"]:
            yield f"offsetof({name}, {field['name']}) == {field['offset']}"
            yield f"SAME(__typeof__((({name} *)0)->{field['name']}), {field['type']})"
    for name in abi["opaqueTypes"]:
        yield f"SAME({name} *, struct {name} *)"
    for name, meaning in abi["typedefs"].items():
        yield f"SAME({name}, {meaning})"
    for function in abi["functions"]:
        parameters = ", ".join(parameter["type"] for parameter in function["parameters"]) or "void"
        yield f"SAME(__typeof__({function['name']}), {function['returns']}({parameters}))"


class LibraryTest(unittest.TestCase):
    def test_exports_are_exactly_what_the_headers_declare(self):
        symbols = output_of("nm", "--dynamic", "--defined-only", LIBRARY).splitlines()
        self.assertEqual(len(declared_in("NeuralNetworks.h")), 69)
        self.assertEqual(
            {line.split()[-1].split("@")[0] for line in symbols if " T " in line},
            declared_in("NeuralNetworks.h")
            | declared_in("nnapid.h")
            | declared_in("nnapid_webnn.h"),
        )

    def test_it_has_a_soname_and_no_event_loop(self):
        dynamic = output_of("readelf", "--dynamic", LIBRARY)
        self.assertIn("[libneuralnetworks.so.1]", dynamic)
        self.assertNotIn("libuv", dynamic)

    def test_dlclose_leaves_the_code_that_its_threads_run(self):
        handle = ctypes.CDLL(str(LIBRARY))._handle
        self.assertEqual(ctypes.CDLL(None).dlclose(ctypes.c_void_p(handle)), 0)
        self.assertIn("libneuralnetworks.so.1", Path("/proc/self/maps").read_text())

    def test_a_wrong_size_in_the_environment_is_named(self):
        script = (
            "import ctypes, sys; library = ctypes.CDLL(sys.argv[1]);"
            "library.nnapid_last_error.restype = ctypes.c_char_p;"
            "print(library.nnapid_status(ctypes.byref(ctypes.c_char_p())),"
            "      library.nnapid_last_error().decode())"
        )
        environment = ["env", "NNAPID_ADDRESS=embedded", "NNAPID_MEMORY_BUDGET=lots"]
        printed = output_of(*environment, sys.executable, "-c", script, LIBRARY)
        self.assertRegex(printed, '^4 NNAPID_MEMORY_BUDGET is "lots"')

    @unittest.skipUnless(ABI.exists(), f"{ABI} is not there")
    def test_every_value_layout_and_signature_is_androids(self):
        abi = json.loads(ABI.read_text())
        names = {function["name"] for function in abi["functions"]}
        self.assertEqual(declared_in("NeuralNetworks.h"), names)
        source = "#include <android/NeuralNetworks.h>\n#define SAME __builtin_types_compatible_p\n"
        source += "".join(f'_Static_assert({fact}, "{fact}");\n' for fact in facts_as_c(abi))
        command = ["cc", "-std=c11", "-fsyntax-only", f"-I{BUILD}/include", "-xc", "-"]
        compiler = subprocess.run(command, input=source, capture_output=True, text=True)
        self.assertEqual(compiler.returncode, 0, compiler.stderr)


if __name__ == "__main__":
    unittest.main(verbosity=2)
