"""What the tools must be told about an instruction set."""

from typing import NamedTuple


class InstructionSet(NamedTuple):
    bits: int
    elf_machine: int
    valgrind_name: str
    llvm_name: str
    address_register: str
    """A pattern for the registers that can hold an address, as objdump writes them."""
    program_counter: int
    """Its number among GDB's registers."""
    reading_calls: tuple[int, ...]
    """The system calls that fill a buffer: the kinds of read, and getrandom."""
