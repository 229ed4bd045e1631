"""Install the tests' programs from conda-forge into .tools/: `python -m scripts.conda_forge quarto`."""

import shutil
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

TOOLS = Path(__file__).resolve().parent.parent / ".tools"
# Its `bin` has the programs. Some need its variables too, which `command` sets.
PREFIX = TOOLS / "conda"

_FETCH_MICROMAMBA = """
import asyncio, sys, rattler
async def main():
    system = rattler.VirtualPackage.detect()
    found = await rattler.solve(["conda-forge"], ["micromamba"], virtual_packages=system)
    await rattler.install(found, sys.argv[1], show_progress=False)
asyncio.run(main())
"""
_ADVICE = "Could not install {} from conda-forge. Check that `micromamba search -c conda-forge {}` finds it."


def ensure(*packages: str) -> None:
    installed = {record.name.rsplit("-", 2)[0] for record in PREFIX.glob("conda-meta/*.json")}
    if missing := [name for name in packages if name not in installed]:
        print(f"Installing {', '.join(missing)} from conda-forge into {PREFIX}", flush=True)
        action = "install" if installed else "create"
        options = ["--yes", "--quiet", "--override-channels", "--channel=conda-forge", f"--prefix={PREFIX}"]
        if subprocess.run([_micromamba(), action, *options, *missing]).returncode:
            raise RuntimeError(_ADVICE.format(", ".join(missing), missing[0]))


def command(program: str) -> list[str]:
    """What starts the program of the package of that name, which is installed if need be."""
    ensure(program)
    return [_micromamba(), "run", f"--prefix={PREFIX}", program]


def _micromamba() -> str:
    own = TOOLS / "micromamba"
    if found := shutil.which("micromamba") or shutil.which("micromamba", path=own / "bin"):
        return found
    print("micromamba is not on PATH: installing it into .tools/", flush=True)
    python = [find_uv_bin(), "run", "--quiet", "--no-project", "--with=py-rattler", "python"]
    if subprocess.run([*python, "-c", _FETCH_MICROMAMBA, str(own)]).returncode:
        raise RuntimeError("Could not install micromamba. Put it on PATH, then run make again.")
    return str(own / "bin/micromamba")


if __name__ == "__main__":
    try:
        ensure(*sys.argv[1:])
    except RuntimeError as error:
        raise SystemExit(str(error)) from None
