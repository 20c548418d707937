; void modmul(uint64_t *x, const uint64_t *y, const struct modulus *m)
;
; x = x y mod n, as on paper in base 2: the whole product, then the remainder of a long division.

%include "rsa.inc"
extern shift_add_multiply, shift_subtract_reduce

%define x       rbx
%define m       rbp

section .bss align=64
global product:data 2 * MAX_BYTES
product: resq   2 * MAX_LIMBS

routine modmul
        push    rbx
        push    rbp
        sub     rsp, 8                  ; calls need a stack aligned to 16
        mov     x, rdi
        mov     m, rdx

        lea     rdi, [product]
        mov     rdx, x
        mov     rcx, [m + modulus.limbs]
        call    shift_add_multiply

        mov     rdi, x
        lea     rsi, [product]
        mov     rdx, m
        call    shift_subtract_reduce

        add     rsp, 8
        pop     rbp
        pop     rbx
        ret
.end:
