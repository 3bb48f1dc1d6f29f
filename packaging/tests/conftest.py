"""Installs a copy of the working tree in every way, and deletes that copy before anything runs."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import DEBIAN_ARCHES, ODD_PREFIX, OTHER, ROOT, attempt, run


@pytest.fixture(scope="session")
def work(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    with pytest.MonkeyPatch.context() as patch:
        # An outer make's variables, such as PREFIX, must not reach these installs.
        for name in ("MAKEFLAGS", "MAKELEVEL", "MFLAGS", "DESTDIR", "PREFIX", "LIBDIR"):
            patch.delenv(name, raising=False)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Or NumPy compiles on each start.
        patch.setenv("NNAPID_ADDRESS", "embedded")
        patch.setenv("CCACHE_NOHASHDIR", "1")  # So that ccache, if it is in use, serves any folder.
        for setting, value in {"audit": "false", "fund": "false", "prefer_offline": "true"}.items():
            patch.setenv(f"npm_config_{setting}", value)
        yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="session")
def model(work):
    """Gives `sum` and `difference` of `a` and `b`, each two floats."""
    script = (
        "fs.writeFileSync(process.argv[1], require('./js_tests/support/tflite').sumAndDifference())"
    )
    run("node", "-e", script, work / "model.tflite", cwd=ROOT)
    return work / "model.tflite"


def copy_working_tree(checkout):
    listing = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT)
    for name in filter(None, listing.split("\0")):
        if os.path.lexists(ROOT / name):
            (checkout / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, checkout / name, follow_symlinks=False)
    git = ("git", "-C", checkout, "-c", "user.name=test", "-c", "user.email=test@localhost")
    run(*git, "init")
    run(*git, "add", "--all")
    run(*git, "commit", "--no-gpg-sign", "--no-verify", "--message=Copy")
    if (ROOT / "build/sysroot").exists():
        shutil.copytree(ROOT / "build/sysroot", checkout / "build/sysroot", symlinks=True)


def install_by_make(checkout, work):
    make = ("make", "-C", checkout)
    run(*make, "install", f"PREFIX={work / ODD_PREFIX}")
    run(*make, "install", "PREFIX=/usr", f"DESTDIR={work / 'staged'}")
    shutil.copytree(work / "staged", work / "emptied", symlinks=True)
    (work / "emptied/usr/include/android/log.h").write_text("Another package's.")
    run(*make, "uninstall", "PREFIX=/usr", f"DESTDIR={work / 'emptied'}")
    run(*make, "deb")
    for arch in DEBIAN_ARCHES.values():
        (package,) = checkout.glob(f"build/deb/nnapid_*_{arch}.deb")
        shutil.copy(package, work / f"{arch}.deb")
    shutil.move(checkout / "build/sysroot", work / "sysroot")
    (checkout / "build/sysroot").symlink_to(work / "sysroot")


def npm_project(folder):
    folder.mkdir()
    (folder / "package.json").write_text('{"private": true}')
    return folder


def install_by_npm_from_git(checkout, work):
    url = f"git+{checkout.as_uri()}"
    run("npm", "install", url, cwd=npm_project(work / "npm-git"))

    # A header that does not compile stands for one that is not installed.
    lacking = npm_project(work / "npm-lacking")
    (lacking / "uv.h").write_text("#error")
    refusal = attempt("npm", "install", url, cwd=lacking, CPATH=lacking)
    (lacking / "log").write_text(f"status {refusal.returncode}\n{refusal.stderr}")


def install_by_npm_from_a_tarball(checkout, work):
    run("npm", "pack", "--pack-destination", work, cwd=checkout)
    (tarball,) = work.glob("nnapid-*.tgz")
    project = npm_project(work / "npm-tarball")
    for program in ("cc", "gcc", "make", "python3"):
        (project / program).symlink_to("/bin/false")
    run("npm", "install", "--offline", tarball, cwd=project, PATH=f"{project}:{os.environ['PATH']}")
    run("npm", "install", tarball, "mocha@11", "chai@4", cwd=npm_project(work / "mocha"))


def pack_with_no_cross_compiler(checkout, work):
    folder = work / "host-only"
    (folder / "bin").mkdir(parents=True)
    # Without ccache's folder, whose links need the compilers on a PATH of their own.
    searched = [Path(each) for each in os.get_exec_path() if Path(each).name != "ccache"]
    programs = {path.name: path for each in reversed(searched) for path in each.glob("*")}
    for name, path in programs.items():
        if not name.startswith(OTHER):
            (folder / "bin" / name).symlink_to(path)
    done = attempt("npm", "pack", "--pack-destination", folder, cwd=checkout, PATH=folder / "bin")
    (folder / "log").write_text(f"status {done.returncode}\n{done.stderr}")


def install_by_pip(checkout, work):
    pip = (sys.executable, "-m", "pip")
    run(*pip, "wheel", "--no-deps", "--wheel-dir", work, checkout)
    (wheel,) = work.glob("nnapi_testgen-*.whl")
    for name, source in {"pip-wheel": wheel, "pip-git": f"git+{checkout.as_uri()}"}.items():
        run(sys.executable, "-m", "venv", "--without-pip", work / name)
        run(*pip, "--python", work / name, "install", "--no-compile", source)


@pytest.fixture(scope="session")
def installed(work):
    checkout = work / "checkout"
    copy_working_tree(checkout)
    # Much of this is waiting for a registry. Only the last three share the checkout's build.
    with ThreadPoolExecutor() as pool:
        others = [
            pool.submit(way, checkout, work) for way in (install_by_npm_from_git, install_by_pip)
        ]
        install_by_make(checkout, work)
        install_by_npm_from_a_tarball(checkout, work)
        pack_with_no_cross_compiler(checkout, work)
        for other in others:
            other.result()
    shutil.rmtree(checkout)
    return work
