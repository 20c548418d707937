; void shift_subtract_reduce(uint64_t *remainder, const uint64_t *product,
;                            const struct modulus *m)
;
; remainder = product mod n, for a product below n^2. Long division without the quotient: bring
; down one bit, and subtract n if it goes.

%include "rsa.inc"
extern bignum_copy, bignum_shift_left, bignum_reduce_once

%define remainder rbx
%define product   rbp
%define m         r12
%define limbs     r13
%define bit       r14

routine shift_subtract_reduce
        push    rbx
        push    rbp
        push    r12
        push    r13
        push    r14
        mov     remainder, rdi
        mov     product, rsi
        mov     m, rdx
        mov     limbs, [m + modulus.limbs]

        lea     rsi, [product + 8*limbs] ; the upper half is below n already
        mov     rdx, limbs
        call    bignum_copy
        imul    bit, limbs, 64

.next:  dec     bit                     ; here remainder < n
        js      .done
        mov     rcx, bit
        shr     rcx, 6
        mov     rsi, [product + 8*rcx]
        mov     rcx, bit
        shr     rsi, cl                 ; the count is taken modulo 64
        and     esi, 1
        mov     rdi, remainder
        mov     rdx, limbs
        call    bignum_shift_left       ; now remainder < 2n

        mov     rdi, remainder
        mov     rsi, rax
        mov     rdx, m
        call    bignum_reduce_once
        jmp     .next

.done:  pop     r14
        pop     r13
        pop     r12
        pop     rbp
        pop     rbx
        ret
.end:
