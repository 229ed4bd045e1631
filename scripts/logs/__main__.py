"""Rewrite the demo and the fixtures: python -m scripts.logs [demo | month | evaluation | FORMAT ...]"""

import shutil
import sys
from pathlib import Path

from .claude_code.month import month
from .demo import demo
from .evaluation import evaluation
from .formats import FORMATS, fixture_files
from .writer import Files, home, save

ROOT = Path(__file__).parents[2]


def rewrite(folder: Path, files: Files) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    save(files, folder)
    print(f"{folder.relative_to(ROOT)}: {len(files)} files, {sum(map(len, files.values())):,} bytes")


def main() -> None:
    for name in sys.argv[1:] or ["demo", "month", "evaluation", *FORMATS]:
        if name == "demo":
            rewrite(ROOT / "src/trajledger/_demo", home(demo(), compress=True))
        elif name == "month":
            rewrite(ROOT / "notebooks/month", month())
        elif name == "evaluation":
            rewrite(ROOT / "notebooks/evaluation", evaluation())
        else:
            rewrite(ROOT / "fixtures" / name, fixture_files(name))


if __name__ == "__main__":
    main()
