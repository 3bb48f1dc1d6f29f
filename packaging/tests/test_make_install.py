import os
import re
import shlex
import shutil
import sys

import pytest
from support import ODD_PREFIX, ROOT, VERSION, attempt, check_nnapi, daemon, run

XOR = "0 xor 0 = 0\n0 xor 1 = 1\n1 xor 0 = 1\n1 xor 1 = 0\n"


@pytest.fixture
def prefix(installed):
    return installed / ODD_PREFIX


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def test_the_programs_run_a_model(prefix, model, tmp_path):
    check_nnapi([prefix / "bin/nnapi"], model, tmp_path)
    with daemon([prefix / "bin/nnapid"], tmp_path) as address:
        check_nnapi([prefix / "bin/nnapi"], model, tmp_path, NNAPID_ADDRESS=address)


def test_the_specs_are_there(prefix):
    assert files_in(prefix / "share/nnapid/specs") == files_in(ROOT / "specs") - {"README.md"}


def test_a_program_links_by_pkg_config(prefix, tmp_path):
    where = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig"}
    assert run("pkg-config", "--modversion", "nnapid", **where) == f"{VERSION}\n"
    # pkg-config quotes its answer for a shell, byte by byte.
    build = 'eval "cc xor.c $(pkg-config --cflags --libs nnapid) -o xor"'
    shutil.copy(ROOT / "examples/xor.c", tmp_path)
    run("sh", "-c", build, cwd=tmp_path, **where)
    assert run(tmp_path / "xor") == XOR
    needs = run("readelf", "--version-info", tmp_path / "xor")
    assert "libneuralnetworks.so.1" in needs
    assert "LIBNEURALNETWORKS" in needs


def configure(prefix, folder, version):
    shutil.copy(ROOT / "examples/xor.c", folder)
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.19)
        project(xor C)
        find_package(nnapid {version} REQUIRED)
        add_executable(xor xor.c)
        target_link_libraries(xor nnapid::nnapid)""")
    return attempt("cmake", ".", f"-DCMAKE_PREFIX_PATH={prefix}", cwd=folder)


@pytest.mark.parametrize("where", [ODD_PREFIX, "staged/usr"])
def test_a_program_links_by_cmake(installed, where, tmp_path):
    assert configure(installed / where, tmp_path, "0.1").returncode == 0
    run("cmake", "--build", tmp_path)
    assert run(tmp_path / "xor") == XOR


def test_cmake_refuses_a_release_that_is_not_the_one_wanted(prefix, tmp_path):
    for version in ("99", f"0.1...<{VERSION}"):
        assert "compatible" in configure(prefix, tmp_path, version).stderr


@pytest.mark.parametrize("versions", ["{ global: *; };", "LIBNEURALNETWORKS { global: *; };"])
def test_a_program_linked_against_another_library_runs_on_ours(prefix, tmp_path, versions):
    (tmp_path / "versions").write_text(versions)
    (tmp_path / "other.c").write_text("long ANeuralNetworks_getRuntimeFeatureLevel() { return 0; }")
    (tmp_path / "main.c").write_text("""
        #include <android/NeuralNetworks.h>
        #include <stdio.h>
        int main(void) { printf("%ld", ANeuralNetworks_getRuntimeFeatureLevel()); }""")
    library = "-shared -fPIC -Wl,-soname,libneuralnetworks.so,--version-script=versions"
    run("cc", "other.c", *library.split(), "-o", "libneuralnetworks.so", cwd=tmp_path)
    run("cc", "main.c", "-I", prefix / "include", "-L.", "-lneuralnetworks", cwd=tmp_path)
    assert run(tmp_path / "a.out", LD_LIBRARY_PATH=tmp_path) == "0"
    assert (
        run("sh", "-c", "./a.out 2>&1", cwd=tmp_path, LD_LIBRARY_PATH=prefix / "lib") == "1000008"
    )


def test_the_library_opens_by_androids_name(prefix):
    library = "ctypes.CDLL('libneuralnetworks.so')"
    script = f"import ctypes; print({library}.ANeuralNetworks_getRuntimeFeatureLevel())"
    assert run(sys.executable, "-c", script, LD_LIBRARY_PATH=prefix / "lib") == "1000008\n"


def test_the_manual_pages_have_every_flag(prefix):
    for line in (ROOT / "public/command-line.txt").read_text().splitlines():
        *command, flag = line.split()
        if command[0] != "nnapi-testgen":
            page = (prefix / f"share/man/man1/{'-'.join(command)}.1").read_text()
            assert re.search(rf"^\.TP\n.*{flag}", page.replace("\\-", "-"), re.MULTILINE), line


def test_the_unit_starts_the_installed_daemon(prefix):
    unit = (prefix / "lib/systemd/system/nnapid.service").read_text()
    program = shlex.split(re.search(r"^ExecStart=(.*)", unit, re.MULTILINE)[1])[0]
    assert program.replace("%%", "%") == str(prefix / "bin/nnapid")


def test_destdir_only_moves_the_files(installed, prefix):
    staged = installed / "staged"
    assert files_in(staged) == {f"usr/{name}" for name in files_in(prefix)}
    assert os.readlink(staged / "usr/lib/libneuralnetworks.so") == "libneuralnetworks.so.1"
    for name in files_in(staged):
        assert bytes(staged) not in (staged / name).read_bytes(), name
    assert "rpath" not in (staged / "usr/lib/pkgconfig/nnapid.pc").read_text()


def test_uninstall_takes_our_files_and_no_others(installed):
    assert files_in(installed / "emptied") == {"usr/include/android/log.h"}
