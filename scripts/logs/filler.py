"""Cheap text in bulk, cut from pools that are built once."""

import random
from functools import lru_cache
from typing import Any

_WORDS = """
    the a to of and in is that for it with this should now test file error value config request cache order
    price cart handler retry index query schema parse update check missing returns because before after
    module import fixture timeout migration invoice payment stock queue worker lock batch field column path
"""
WORDS = _WORDS.split()
CHINESE = (
    "请检查订单模块的缓存逻辑。",
    "测试失败了，可能是数据库连接超时。",
    "迁移脚本需要保持向后兼容。",
    "已修复，所有用例通过。",
)


class Filler:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._sentences, self._lines, after = _pools(rng.getstate())
        rng.setstate(after)

    def name(self) -> str:
        return _name(self._rng)

    def prose(self, chars: int) -> str:
        return " ".join(self._rng.choices(self._sentences, k=max(1, chars // 60)))

    def code(self, chars: int) -> str:
        count = max(1, chars // 42)
        at = self._rng.randrange(len(self._lines) - count)
        lines = self._lines[at : at + count]
        # Fresh digits keep the log from compressing better than a real one.
        for index in range(0, count, 12):
            lines[index] += f"  # {self._rng.getrandbits(40):x}"
        return "\n".join(lines)


@lru_cache(maxsize=4)
def _pools(state: tuple[Any, ...]) -> tuple[list[str], list[str], tuple[Any, ...]]:
    (rng := random.Random()).setstate(state)
    return [_sentence(rng) for _ in range(2000)], [_line(rng) for _ in range(20_000)], rng.getstate()


def _name(rng: random.Random) -> str:
    return "_".join(rng.choices(WORDS, k=2))


def _sentence(rng: random.Random) -> str:
    if rng.random() < 0.08:
        return rng.choice(CHINESE)
    return " ".join(rng.choices(WORDS, k=rng.randint(5, 14))).capitalize() + "."


def _line(rng: random.Random) -> str:
    first, second, number = _name(rng), _name(rng), rng.randrange(100)
    return rng.choice(
        (
            f"def {first}(self, {second}=None):",
            f'    {first} = self.rows["{second}"] + {number}',
            f"    if len({first}) < {number} and not {second}:",
            f'        raise ValueError("{first}")',
            f"tests/test_{first}.py::test_{second} PASSED [{number:3}%]",
            f"    return {first}  # {rng.choice(CHINESE)}" if number < 20 else f"    return {first}",
        )
    )
