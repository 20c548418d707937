; Bare labels and no data section. By hand: 2 + 1000 * 4 + 1 instructions in `walk`, 1 + 3 in
; `_start`; 1000 + 1 reads; 1 write; 1000 conditional branches.
global _start
section .text
_start:
        call    walk
        mov     eax, 60
        xor     edi, edi
        syscall
walk:
        mov     rsi, array
        mov     ecx, 1000
again:
        add     rax, [rsi]
        add     rsi, 8
        dec     ecx
        jnz     again
        ret
section .bss align=64
array:  resq    1000
