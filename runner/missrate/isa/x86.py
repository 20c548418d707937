from missrate.isa.instruction_set import InstructionSet

X86 = InstructionSet(
    bits=32,
    elf_machine=3,
    valgrind_name="x86",
    llvm_name="i686",
    address_register=r"%e[a-z]{2}",
    program_counter=8,
    reading_calls=(3, 102, 145, 180, 333, 355),
)
