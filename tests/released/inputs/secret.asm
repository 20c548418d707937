; Looks a byte of the key up in a table, and then branches on it.
global _start
section .text
_start:
        movzx   eax, byte [key]
        mov     bl, [table + rax]
        test    eax, 1
        jz      .even
        nop
.even:
        mov     eax, 60
        xor     edi, edi
        syscall
section .data
key:    db      7
table:  times 256 db 0
