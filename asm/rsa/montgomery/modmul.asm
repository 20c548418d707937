; void modmul(uint64_t *x, const uint64_t *y, const struct modulus *m)
;
; x = x y / R mod n, where R = 2^(64 limbs): Montgomery's product, a limb of y at a time.
;
;   sum = 0
;   for each limb y[i]:
;       sum = sum + x y[i]
;       q   = sum (-1/n) mod 2^64       so that sum + q n ends in a zero limb
;       sum = (sum + q n) / 2^64        the division only drops that limb
;
; After each pass sum < 2n: its limbs are in memory and its one further bit is in `top`.

%include "rsa.inc"
extern bignum_set, bignum_copy, bignum_reduce_once

%define x        rbx
%define y        rbp
%define m        r12
%define top      r13
%define passes   r14
%define limbs    r8
%define s        r9                     ; the address of sum
%define factor   r10                    ; y[i], then q
%define carry    r11
%define overflow rsi
%define j        rcx

section .bss align=64
global sum:data MAX_BYTES
sum:    resq    MAX_LIMBS

routine modmul
        push    rbx
        push    rbp
        push    r12
        push    r13
        push    r14
        mov     x, rdi
        mov     y, rsi
        mov     m, rdx
        mov     passes, [m + modulus.limbs]

        lea     rdi, [sum]
        xor     esi, esi
        mov     rdx, passes
        call    bignum_set
        lea     s, [sum]
        mov     limbs, passes
        xor     top, top

.pass:  mov     factor, [y]
        xor     carry, carry
        xor     j, j
.multiply:                              ; a limb product plus two limbs always fits in rdx:rax
        mov     rax, [x + 8*j]
        mul     factor
        add     rax, [s + 8*j]
        adc     rdx, 0
        add     rax, carry
        adc     rdx, 0
        mov     [s + 8*j], rax
        mov     carry, rdx
        inc     j
        cmp     j, limbs
        jb      .multiply
        xor     overflow, overflow
        add     top, carry
        adc     overflow, 0

        mov     factor, [s]
        imul    factor, [m + modulus.minus_inverse]
        mov     rax, [m + modulus.n]
        mul     factor
        add     rax, [s]                ; zero, by the choice of q; only its carry matters
        adc     rdx, 0
        mov     carry, rdx
        mov     j, 1
.reduce:
        mov     rax, [m + modulus.n + 8*j]
        mul     factor
        add     rax, [s + 8*j]
        adc     rdx, 0
        add     rax, carry
        adc     rdx, 0
        mov     [s + 8*j - 8], rax      ; one limb lower: the division by 2^64
        mov     carry, rdx
        inc     j
        cmp     j, limbs
        jb      .reduce
        add     top, carry
        adc     overflow, 0
        mov     [s + 8*limbs - 8], top
        mov     top, overflow

        add     y, 8
        dec     passes
        jnz     .pass

        mov     rdi, x
        mov     rsi, s
        mov     rdx, limbs
        call    bignum_copy
        mov     rdi, x
        mov     rsi, top
        mov     rdx, m
        call    bignum_reduce_once

        pop     r14
        pop     r13
        pop     r12
        pop     rbp
        pop     rbx
        ret
.end:
