import os
import re

import pytest
from support import DEBIAN_ARCHES, HOST, OTHER, VERSION, check_nnapi, daemon, emulator, run


@pytest.mark.parametrize("arch", DEBIAN_ARCHES.values())
def test_the_package_says_what_it_is_and_needs(installed, arch):
    def field(name):
        return run("dpkg-deb", "--field", installed / f"{arch}.deb", name).strip()

    assert (field("Architecture"), field("Version")) == (arch, VERSION)
    for package in ("libc6", "libuv1", "libjson-c"):
        assert re.search(rf"\b{package}\w* \(>= [\d.]+\)", field("Depends"))


def test_dpkg_installs_and_removes_it(installed, model, tmp_path):
    root = tmp_path / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    (root / "etc").mkdir()
    force = "--force-depends,not-root,script-chrootless"
    dpkg = "dpkg", f"--root={root}", f"--log={tmp_path}/log", force
    path = {"PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin"}
    run(*dpkg, "--install", installed / f"{DEBIAN_ARCHES[HOST]}.deb", **path)
    assert run(*dpkg, "--verify", "nnapid") == ""

    libraries = {"LD_LIBRARY_PATH": root / f"usr/lib/{HOST}-linux-gnu"}
    with daemon([root / "usr/bin/nnapid"], tmp_path) as address:
        check_nnapi([root / "usr/bin/nnapi"], model, tmp_path, NNAPID_ADDRESS=address, **libraries)
    run(*dpkg, "--purge", "nnapid", **path)
    assert not (root / "usr").exists()


def test_the_other_cpus_package_runs_a_model(installed, model, tmp_path):
    run("dpkg-deb", "--extract", installed / f"{DEBIAN_ARCHES[OTHER]}.deb", tmp_path)
    folder = f"usr/lib/{OTHER}-linux-gnu"
    qemu = emulator(tmp_path / folder, installed / "sysroot" / OTHER / folder)
    check_nnapi([*qemu, tmp_path / "usr/bin/nnapi"], model, tmp_path)
