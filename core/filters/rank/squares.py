#!/usr/bin/env python3
"""Writes the header of selection networks that squares_cpu.c includes: squares.py OUTPUT

A compiler takes many times as long to unroll the same networks from loops.
"""

import sys
from pathlib import Path

SIDES = 7, 9, 11

# The C expressions of vectors of keys, in ascending order.
Keys = list[str]


class Function:
    """Collects statements. The compiler drops the minima and maxima that no result needs."""

    def __init__(self, signature: str) -> None:
        self.signature = signature
        self.lines: list[str] = []

    def let(self, expression: str) -> str:
        name = f"v{len(self.lines)}"
        self.lines.append(f"const Words {name} G_GNUC_UNUSED = {expression};")
        return name

    def pick(self, which: str, a: str, b: str) -> str:
        return self.let(f"keys_{which}({a}, {b}, type)")

    def exchange(self, a: str, b: str) -> Keys:
        return [self.pick("min", a, b), self.pick("max", a, b)]

    def merge(self, a: Keys, b: Keys) -> Keys:
        """Batcher's odd-even merge."""
        if not a or not b:
            return a + b
        if len(a) == len(b) == 1:
            return self.exchange(a[0], b[0])
        evens, odds = self.merge(a[::2], b[::2]), self.merge(a[1::2], b[1::2])
        merged = evens[:1]
        for odd, even in zip(odds, evens[1:], strict=False):
            merged += self.exchange(odd, even)
        return merged + odds[len(evens) - 1 :] + evens[len(odds) + 1 :]

    def sort(self, keys: Keys) -> Keys:
        half = len(keys) // 2
        return self.merge(self.sort(keys[:half]), self.sort(keys[half:])) if half else keys

    def middle(self, a: Keys, b: Keys) -> str:
        """The least of the ways to take just over half of all the keys from the lists' fronts."""
        shorter, longer = sorted((a, b), key=len)
        half = (len(a) + len(b)) // 2
        least = longer[half]
        for i, key in enumerate(shorter):
            least = self.pick("min", least, self.pick("max", longer[half - 1 - i], key))
        return least

    def __str__(self) -> str:
        body = "".join(f"    {line}\n" for line in self.lines)
        return f"GPUBOX_INLINE {self.signature}\n{{\n{body}}}\n"


def push(side: int) -> Function:
    f = Function(f"void push_{side}(History *history, const uint8_t *from, size_t pixel, int type)")
    row = f.sort([f.let(f"words_load(from + {x} * pixel)") for x in range(side)])
    pair = f.merge([f"history->row[{x}]" for x in range(side)], row)
    f.lines.append("Words *pair = pair_at(history, 0);")
    f.lines += [f"pair[{i}] = {key};" for i, key in enumerate(pair)]
    f.lines += [f"history->row[{i}] = {key};" for i, key in enumerate(row)]
    return f


def window(side: int) -> Function:
    f = Function(f"Words window_{side}(History *history, int type)")
    lists = [[f"history->row[{x}]" for x in range(side)]]
    for age in range(1, side - 1, 2):
        f.lines.append(f"const Words *pair{age} = pair_at(history, {age});")
        lists.append([f"pair{age}[{i}]" for i in range(2 * side)])
    while len(lists) > 2:
        lists = [*lists[2:], f.merge(*lists[:2])]
    f.lines.append(f"return {f.middle(*lists)};")
    return f


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(
        "\n".join(str(make(side)) for side in SIDES for make in (push, window)), encoding="utf-8"
    )
