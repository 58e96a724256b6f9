"""Makes a program as small as it can be while a device still gets it wrong."""

from collections.abc import Callable

from devices import Device
from programs import Program
from tree import Code


def simplify(node: Code, is_still_wrong: Callable[[], bool]) -> None:
    """From the root down, and the last part first, since it may use what earlier ones declare."""
    original = node.template, node.parts, node.simpler
    text = str(node)
    for candidate in node.simpler:
        if len(str(candidate)) >= len(text):
            continue
        node.template, node.parts, node.simpler = "$0", [candidate], ()
        if is_still_wrong():
            break
        node.template, node.parts, node.simpler = original
    for child in reversed(list(node.children())):
        simplify(child, is_still_wrong)


def reduce(program: Program, device: Device, reference: Device) -> bool:
    """Changes `program`. False if the device had it right."""
    (first,) = device.run([program])
    verdicts: dict[str, bool] = {}

    def judge() -> bool:
        (expected,) = reference.run([program])
        if not expected.is_sound:
            return False
        (got,) = device.run([program])
        return got == first if first.is_failure else not got.is_failure and got != expected

    def is_still_wrong() -> bool:
        source = program.source()
        if source not in verdicts:
            verdicts[source] = judge()
        return verdicts[source]

    if not is_still_wrong():
        return False
    before = ""
    while before != program.source():
        before = program.source()
        simplify(program.code, is_still_wrong)
    return True
