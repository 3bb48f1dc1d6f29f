import re

import pytest
from support import HOST, OTHER, VERSION, check_nnapi, daemon, emulator, run

NODE_ARCHES = {"x86_64": "x64", "aarch64": "arm64"}
PROGRAM = """
import { load, status } from 'nnapid';
import 'nnapid/register';

const model = await load(process.argv[1]);
const { sum } = await model.run({ a: Float32Array.of(1, 2), b: Float32Array.of(3, 4) });
console.log(...sum.data, (await status()).mode, navigator.ml.getNeuralNetworkContext().MUL);
"""


@pytest.fixture(params=["npm-tarball", "npm-git"])
def project(installed, request):
    return installed / request.param


def binaries(project, arch):
    return project / "node_modules/nnapid/build/npm" / NODE_ARCHES[arch]


def test_load_runs_a_model_with_and_without_a_daemon(project, model, tmp_path):
    node = "node", "--input-type=module", "-e", PROGRAM, model
    assert run(*node, cwd=project) == "4 6 embedded 18\n"
    with daemon([project / "node_modules/.bin/nnapid"], tmp_path) as address:
        assert run(*node, cwd=project, NNAPID_ADDRESS=address) == "4 6 daemon 18\n"


def test_npx_runs_the_commands(project, model, tmp_path):
    check_nnapi(["npx", "--no", "--", "nnapi"], model, tmp_path, cwd=project)
    assert run("npx", "--no", "--", "nnapid", "--version", cwd=project) == f"nnapid {VERSION}\n"


def test_it_needs_no_library_that_node_does_not(project):
    folder = binaries(project, HOST)
    listing = run("ldd", folder / "lib/nnapid.node")
    listing += run("ldd", *folder.glob("bin/*"), LD_LIBRARY_PATH=folder / "lib")
    found = dict(re.findall(r"\s(lib\S+) => (\S+)", listing))
    outside = {name.split(".")[0] for name, path in found.items() if str(folder) not in path}
    assert "libc" in outside
    assert outside <= {"libc", "libm", "libstdc++", "libgcc_s"}


def test_each_bundled_library_has_its_licence(installed):
    for arch in NODE_ARCHES:
        folder = binaries(installed / "npm-tarball", arch)
        libraries = {path.name.split(".")[0] for path in folder.glob("lib/lib*")}
        assert libraries - {path.stem for path in folder.glob("licenses/*")} == {
            "libneuralnetworks"
        }


def test_the_tarball_serves_the_other_cpu(installed, model, tmp_path):
    folder = binaries(installed / "npm-tarball", OTHER)
    qemu = emulator(folder / "lib")
    with daemon([*qemu, folder / "bin/nnapid"], tmp_path) as address:
        check_nnapi([*qemu, folder / "bin/nnapi"], model, tmp_path, NNAPID_ADDRESS=address)
    header = run("readelf", "--file-header", folder / "lib/nnapid.node", LC_ALL="C")
    assert {"x86_64": "X86-64", "aarch64": "AArch64"}[OTHER] in header


def test_with_no_cross_compiler_it_packs_for_the_host_and_says_so(installed):
    log = (installed / "host-only/log").read_text()
    assert log.startswith("status 0"), log
    assert f"is for {HOST} alone" in log
    listing = run("tar", "--list", "--file", installed / f"host-only/nnapid-{VERSION}.tgz")
    assert set(re.findall(r"build/npm/(\w+)/lib/nnapid.node", listing)) == {NODE_ARCHES[HOST]}


def test_a_build_from_git_names_the_missing_package(installed):
    log = (installed / "npm-lacking/log").read_text()
    assert not log.startswith("status 0")
    assert re.search(r"apt install libuv1-dev$", log, re.MULTILINE), log
