"""Reads objdump's disassembly."""

import re

from missrate.model.program import Instruction


def arguments(code: range) -> list[str]:
    window = [f"--start-address={code.start}", f"--stop-address={code.stop}"]
    return ["objdump", "-dlzw", "--no-show-raw-insn", *window]


def parse(listing: str) -> list[Instruction]:
    found, function, place = [], "", ""
    for line in listing.splitlines():
        if instruction := re.match(r" *([0-9a-f]+):\t([^<#]*)", line):
            text = " ".join(instruction[2].split())
            found.append(Instruction(int(instruction[1], 16), text, function, place))
        elif label := re.match(r"[0-9a-f]+ <([^.+>]*)", line):
            # NASM's local labels are named after their routine: modmul.pass.
            function = label[1]
        elif source := re.match(r"(?:.*/)?([^/]+:\d+)( \(discriminator.*)?$", line):
            place = source[1]
    return found
