; _start: the entry point of every kernel's target.
;
; The stack that Linux provides starts wherever the environment and the program's path end, and
; in a small cache that alone moves the misses by tens of percent. This one never moves.

default rel
extern target_main

SYS_EXIT_GROUP  equ 231
STACK_BYTES     equ 65536

section .text
global _start:function (_start.end - _start)
_start:
        lea     rsp, [stack + STACK_BYTES]
        call    target_main
        mov     edi, eax
        mov     eax, SYS_EXIT_GROUP
        syscall
.end:

section .bss align=4096
global stack:data STACK_BYTES
stack:  resb    STACK_BYTES
