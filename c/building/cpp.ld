/* Read before c/guard/submission.ld, where there is C++: it keeps the tables that an exception is
 * unwound by, and marks the list of constructors. */
SECTIONS {
    .eh_frame 0 : { INPUT_SECTION_FLAGS(!SHF_EXECINSTR & !SHF_WRITE) *(.eh_frame) }
    .init_array 0 : {
        missrate_constructors_start = .;
        INPUT_SECTION_FLAGS(!SHF_EXECINSTR) *(SORT_BY_INIT_PRIORITY(.init_array.*))
        INPUT_SECTION_FLAGS(!SHF_EXECINSTR) *(.init_array)
        missrate_constructors_end = .;
    }
}
