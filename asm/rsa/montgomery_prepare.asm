; void modexp_prepare(struct modulus *m, const uint64_t *n, size_t limbs)
;
; Works out Montgomery's two constants, -1/n mod 2^64 and R^2 mod n, without a division.
; Only the public modulus is involved.

%include "rsa.inc"
extern bignum_copy, bignum_set, bignum_shift_left, bignum_reduce_once, modmul

; An implementation that works on groups of limbs has n padded with zeros.
%ifndef LIMB_MULTIPLE
  %define LIMB_MULTIPLE 1
%endif

%define m       rbx
%define limbs   rbp
%define left    r12

routine modexp_prepare
        push    rbx
        push    rbp
        push    r12
        mov     m, rdi
        mov     [m + modulus.given_limbs], rdx
        lea     limbs, [rdx + LIMB_MULTIPLE - 1]
        and     limbs, -LIMB_MULTIPLE
        mov     [m + modulus.limbs], limbs
        mov     left, rsi
        xor     esi, esi
        mov     rdx, limbs
        call    bignum_set              ; n is the structure's first field
        mov     rdi, m
        mov     rsi, left
        mov     rdx, [m + modulus.given_limbs]
        call    bignum_copy

        ; Newton's step v = v (2 - n v) doubles the number of right bits in v = 1/n.
        ; An odd n is its own inverse modulo 8, so five steps give 96 bits.
        mov     rsi, [m + modulus.n]
        mov     rax, rsi
        mov     ecx, 5
.newton:
        mov     rdx, rsi
        imul    rdx, rax
        neg     rdx
        add     rdx, 2
        imul    rax, rdx
        dec     ecx
        jnz     .newton
        neg     rax
        mov     [m + modulus.minus_inverse], rax

        ; Start from 1 in n's top limb, which is below n, and double up to 2^limbs R mod n.
        lea     rdi, [m + modulus.r_squared]
        xor     esi, esi
        mov     rdx, limbs
        call    bignum_set
        mov     rax, [m + modulus.given_limbs]
        mov     qword [m + modulus.r_squared + 8*rax - 8], 1
        lea     left, [limbs + 1]
        sub     left, rax
        shl     left, 6
        add     left, limbs
.double:
        lea     rdi, [m + modulus.r_squared]
        xor     esi, esi
        mov     rdx, limbs
        call    bignum_shift_left
        lea     rdi, [m + modulus.r_squared]
        mov     rsi, rax
        mov     rdx, m
        call    bignum_reduce_once
        dec     left
        jnz     .double

        ; A Montgomery square turns 2^k R into 2^(2k) R. Six give 2^(64 limbs) R = R^2.
        mov     left, 6
.square:
        lea     rdi, [m + modulus.r_squared]
        mov     rsi, rdi
        mov     rdx, m
        call    modmul
        dec     left
        jnz     .square

        pop     r12
        pop     rbp
        pop     rbx
        ret
.end:
