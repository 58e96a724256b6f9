"""Source text as a tree, whose nodes know what may take their place in a defined program."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

HOLE = re.compile(r"\$(\d+)")


@dataclass(eq=False)
class Code:
    """A template with holes $0, $1 and so on. A part that fills two holes is reduced in both."""

    template: str
    parts: Sequence["Text"] = ()
    simpler: Sequence["Text"] = ()

    def __str__(self) -> str:
        if not self.parts:
            return self.template
        parts = [str(part) for part in self.parts]
        return HOLE.sub(lambda hole: parts[int(hole[1])], self.template)

    def children(self) -> Iterator["Code"]:
        return (part for part in self.parts if isinstance(part, Code))


Text = Code | str


def fill(template: str, *parts: Text) -> Code:
    return Code(template, parts)


def optional(template: str, *parts: Text) -> Code:
    """Text that the reducer may leave out."""
    return Code(template, parts, [""])


def join(separator: str, parts: Iterable[Text]) -> Code:
    listed = list(parts)
    return Code(separator.join(f"${i}" for i in range(len(listed))), listed)


def lines(parts: Iterable[Text]) -> Code:
    return join("\n", parts)


def indented(text: str) -> str:
    result = []
    depth = 0
    for line in filter(None, text.split("\n")):
        depth -= line.startswith("}")
        result.append("  " * depth + line + "\n")
        depth += line.endswith("{")
    return "".join(result)
