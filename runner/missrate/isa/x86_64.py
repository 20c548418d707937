from missrate.isa.instruction_set import InstructionSet

X86_64 = InstructionSet(
    bits=64,
    elf_machine=62,
    valgrind_name="amd64",
    llvm_name="x86_64",
    address_register=r"%r([a-z]{2}|\d+)",
    program_counter=16,
    reading_calls=(0, 17, 19, 45, 47, 295, 318),
)
