"""Rewrite the demo and the fixtures: python -m scripts.logs"""

import shutil
from pathlib import Path

from .demo import demo
from .fixtures import fixture_files
from .writer import home, save

ROOT = Path(__file__).parents[2]


def main() -> None:
    demo_folder, fixtures = ROOT / "src/trajledger/_demo", ROOT / "fixtures"
    outputs = {demo_folder: home(demo(), compress=True), fixtures: fixture_files()}
    for stale in (demo_folder, fixtures / "dsh", fixtures / "sciencediscovery"):
        shutil.rmtree(stale, ignore_errors=True)
    for folder, files in outputs.items():
        save(files, folder)
        print(f"{folder.relative_to(ROOT)}: {len(files)} files, {sum(map(len, files.values())):,} bytes")


if __name__ == "__main__":
    main()
