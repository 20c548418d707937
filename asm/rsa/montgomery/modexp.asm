; void modexp(uint64_t *x, const uint64_t *exponent, size_t exponent_bits,
;             const struct modulus *m)
;
; x = x^exponent mod n. Montgomery's product divides by R, so it keeps numbers of the form x R in
; that form. Convert once, exponentiate, and convert back.

%include "rsa.inc"
extern bignum_set, modmul, square_multiply

%define x             rbx
%define exponent      rbp
%define exponent_bits r12
%define m             r13

section .bss align=64
global one:data MAX_BYTES
one:    resq    MAX_LIMBS

routine modexp
        push    rbx
        push    rbp
        push    r12
        push    r13
        sub     rsp, 8                  ; calls need a stack aligned to 16
        mov     x, rdi
        mov     exponent, rsi
        mov     exponent_bits, rdx
        mov     m, rcx

        lea     rsi, [m + modulus.r_squared]
        mov     rdx, m
        call    modmul                  ; x R^2 / R = x R

        mov     rdi, x
        mov     rsi, exponent
        mov     rdx, exponent_bits
        mov     rcx, m
        call    square_multiply         ; x^exponent R

        lea     rdi, [one]
        mov     esi, 1
        mov     rdx, [m + modulus.limbs]
        call    bignum_set
        mov     rdi, x
        lea     rsi, [one]
        mov     rdx, m
        call    modmul                  ; x^exponent R 1 / R

        add     rsp, 8
        pop     r13
        pop     r12
        pop     rbp
        pop     rbx
        ret
.end:
