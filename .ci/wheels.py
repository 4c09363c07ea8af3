"""Check that pip finds a wheel of every dependency on each platform, and would not choose a newer source release.

    python .ci/wheels.py [PYTHON_VERSION]...

It downloads a few gigabytes, so run it before a release and not in CI.
"""

import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import parse_wheel_filename

_GLIBC = ["manylinux2014", *(f"manylinux_2_{minor}" for minor in range(17, 29))]
_PLATFORMS = {  # the first has wheels of every release, so the others are compared with it
    "Linux, x86-64": ("linux", [f"{glibc}_x86_64" for glibc in _GLIBC]),
    "Linux, Arm": ("linux", [f"{glibc}_aarch64" for glibc in _GLIBC]),
    "macOS 14, Arm": ("darwin", ["macosx_14_0_arm64"]),
    "Windows, x86-64": ("win32", ["win_amd64"]),
}
_PYTHONS = (Path(__file__).parents[1] / ".python-version").read_text().split()


def requirements(system: str) -> list[str]:
    """pip would judge the markers by this machine."""
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    listed = map(Requirement, project["dependencies"])
    return [f"{r.name}{r.specifier}" for r in listed if not r.marker or r.marker.evaluate({"sys_platform": system})]


def chosen(system: str, tags: list[str], python: str) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "pip", "download", "-qq", "--only-binary=:all:", f"--dest={folder}"]
        command += [f"--python-version={python}", *(f"--platform={tag}" for tag in tags), *requirements(system)]
        subprocess.run(command, check=True)
        return dict(parse_wheel_filename(wheel.name)[:2] for wheel in Path(folder).iterdir())


def main() -> int:
    faults, (_, reference) = 0, next(iter(_PLATFORMS.values()))
    for python in sys.argv[1:] or _PYTHONS:
        newest = {}
        for name, (system, tags) in _PLATFORMS.items():
            if (bounds := tuple(requirements(system))) not in newest:
                newest[bounds] = chosen(system, reference, python)
            found = newest[bounds] if tags is reference else chosen(system, tags, python)
            behind = [f"{one} {found[one]}" for one in found if newest[bounds].get(one, found[one]) != found[one]]
            print(f"Python {python}, {name}: {'has only ' + ', '.join(behind) if behind else 'all wheels'}", flush=True)
            faults += len(behind)
    return min(faults, 1)


if __name__ == "__main__":
    sys.exit(main())
