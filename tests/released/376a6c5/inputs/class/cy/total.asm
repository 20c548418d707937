global _start
section .text
_start:
        xor     eax, eax
        xor     edi, edi
        mov     esi, bytes
        mov     edx, 64
        syscall
        xor     ecx, ecx
.next:
        dec     eax
        jnz     .next
        and     cl, 63
        add     cl, 48
        mov     [rsi], cl
        mov     eax, 1
        mov     edi, 1
        mov     edx, 1
        syscall
        mov     eax, 60
        xor     edi, edi
        syscall
section .bss align=64
bytes:  resb    64
