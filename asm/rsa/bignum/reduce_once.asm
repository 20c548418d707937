; void bignum_reduce_once(uint64_t *x, uint64_t overflow, const struct modulus *m)
;
; x = x mod n, for a value below 2n. `overflow` is the value's bit above x's top limb.
; Whether it subtracts depends on the data: hard to predict, and visible in the running time.

%include "rsa.inc"
extern bignum_subtract

%define x        rdi
%define overflow rsi
%define m        rdx
%define i        rcx

routine bignum_reduce_once
        test    overflow, overflow
        jnz     .subtract
        mov     i, [m + modulus.limbs]
.compare:                               ; from the top, until two limbs differ
        mov     rax, [x + 8*i - 8]
        cmp     rax, [m + modulus.n + 8*i - 8]
        jb      .done
        ja      .subtract
        dec     i
        jnz     .compare
.subtract:
        lea     rsi, [m + modulus.n]
        mov     rdx, [m + modulus.limbs]
        jmp     bignum_subtract
.done:  ret
.end:
