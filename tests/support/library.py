"""Installs the C library into a folder, and builds programs against that copy."""

import json
import os
import tempfile
from functools import cache
from pathlib import Path

from .programs import TRACELATHE, Program

BUILD = TRACELATHE.parent
BUILT = BUILD / "src/api"
STRICT = ("-Wall", "-Wextra", "-Wshadow", "-pedantic-errors", "-Werror")
_scratch = tempfile.TemporaryDirectory(prefix="tracelathe-library.")


@cache
def sanitizers() -> str | None:
    """Those that the library was built with, and which a program of its users then needs too."""
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    chosen: str = next(option["value"] for option in options if option["name"] == "b_sanitize")
    return None if chosen == "none" else chosen


@cache
def installed_libraries() -> Path:
    root = Path(_scratch.name, "root")
    Program(("meson", "install"))("-C", BUILD, "--no-rebuild", "--quiet", "--destdir", root)
    return next(root.rglob("libtracelathe.so")).parent


def pkg_config(*args: str) -> list[str]:
    folder = installed_libraries() / "pkgconfig"
    env = {"PKG_CONFIG_LIBDIR": str(folder), "PKG_CONFIG_SYSROOT_DIR": f"{_scratch.name}/root"}
    return Program(("pkg-config",))(*args, "tracelathe", env=env).out.split()


@cache
def build(source: Path, kind: str = "shared") -> Program:
    """`kind` is shared, static or c++."""
    program = Path(_scratch.name, f"{source.stem}-{kind}")
    compiler = ("g++", "-xc++") if kind == "c++" else (os.environ.get("CC", "cc"), "-std=c99")
    if kind == "static":
        flags = pkg_config("--cflags", "--libs", "--static")
        flags[flags.index("-ltracelathe")] = "-l:libtracelathe.a"
    else:
        flags = [*pkg_config("--cflags", "--libs"), f"-Wl,-rpath,{installed_libraries()}"]
    if sanitizers():
        flags.append(f"-fsanitize={sanitizers()}")
    Program(compiler)(*STRICT, "-g", "-pthread", source, "-o", program, *flags)
    return Program((str(program),))
