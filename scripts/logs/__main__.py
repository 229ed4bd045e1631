"""Rewrite the logs of the demo and the notebooks: python -m scripts.logs"""

import shutil
from pathlib import Path

from .claude_code.month import month
from .demo import demo
from .evaluation import evaluation
from .writer import Files, home, save

ROOT = Path(__file__).parents[2]


def rewrite(folder: Path, files: Files) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    save(files, folder)
    print(f"{folder.relative_to(ROOT)}: {len(files)} files, {sum(map(len, files.values())):,} bytes")


def main() -> None:
    rewrite(ROOT / "src/trajledger/_demo", home(demo(), compress=True))
    rewrite(ROOT / "notebooks/month", month())
    rewrite(ROOT / "notebooks/evaluation", evaluation())


if __name__ == "__main__":
    main()
