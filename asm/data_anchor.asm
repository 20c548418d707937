; Valgrind reads a program's names and line numbers only if it has some initialised data.
; Linked last into programs without a C library, so that it moves none of their own data.

section .data
        db      0
