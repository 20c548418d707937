; uint64_t bignum_shift_left(uint64_t *x, uint64_t bit, size_t limbs)
;
; x = 2x + bit. Returns the bit shifted out of the top limb.

%include "rsa.inc"

%define x       rdi
%define bit     rsi
%define left    rdx

routine bignum_shift_left
        shr     bit, 1                  ; CF = the bit to shift in
.limb:  mov     rax, [x]
        adc     rax, rax                ; doubles the limb, with CF in and out
        mov     [x], rax
        lea     x, [x + 8]              ; lea and dec leave CF alone
        dec     left
        jnz     .limb
        setc    al
        movzx   eax, al
        ret
.end:
