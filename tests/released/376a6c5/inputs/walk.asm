; Sums a table twice, STRIDE bytes at a time. It has its own stack, so no count depends on the host.
%ifndef STRIDE
%define STRIDE 8
%endif
global _start
section .text
_start:
        mov     rsp, stack + 64
        call    walk
        call    walk
        mov     eax, 60
        xor     edi, edi
        syscall
walk:
        xor     ecx, ecx
.next:
        add     rax, [table + rcx]
        mov     [sum], rax
        add     ecx, STRIDE
        cmp     ecx, 1024
        jb      .next
        ret
section .bss align=4096
table:  resb    1024
sum:    resb    64
stack:  resb    64
