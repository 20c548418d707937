; void square_multiply(uint64_t *x, const uint64_t *exponent, size_t exponent_bits,
;                      const struct modulus *m)
;
; x = x^exponent, with the implementation's modmul as the product. From the top bit down, every
; bit costs a square and every 1 a further product, so the branches spell out the exponent.

%include "rsa.inc"
extern bignum_copy, modmul

%define x        rbx
%define exponent rbp
%define bit      r12
%define m        r13

section .bss align=64
global base:data MAX_BYTES
base:   resq    MAX_LIMBS

routine square_multiply
        push    rbx
        push    rbp
        push    r12
        push    r13
        sub     rsp, 8                  ; calls need a stack aligned to 16
        mov     x, rdi
        mov     exponent, rsi
        mov     bit, rdx
        mov     m, rcx

        lea     rdi, [base]
        mov     rsi, x
        mov     rdx, [m + modulus.limbs]
        call    bignum_copy

.find_top:                              ; x already stands for the exponent's highest 1
        dec     bit
        mov     rcx, bit
        shr     rcx, 6
        mov     rax, [exponent + 8*rcx]
        mov     rcx, bit
        shr     rax, cl                 ; the count is taken modulo 64
        test    al, 1
        jz      .find_top

.next:  dec     bit
        js      .done
        mov     rdi, x
        mov     rsi, x
        mov     rdx, m
        call    modmul                  ; square

        mov     rcx, bit
        shr     rcx, 6
        mov     rax, [exponent + 8*rcx]
        mov     rcx, bit
        shr     rax, cl
        test    al, 1
        jz      .next
        mov     rdi, x
        lea     rsi, [base]
        mov     rdx, m
        call    modmul                  ; multiply
        jmp     .next

.done:  add     rsp, 8
        pop     r13
        pop     r12
        pop     rbp
        pop     rbx
        ret
.end:
