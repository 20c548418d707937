"""The instruction sets, a file each. `isa.BY_BITS[32].valgrind_name` is "x86"."""

from missrate.isa.x86 import X86
from missrate.isa.x86_64 import X86_64

BY_BITS = {instruction_set.bits: instruction_set for instruction_set in (X86_64, X86)}
