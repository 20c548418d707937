; void bignum_set(uint64_t *x, uint64_t value, size_t limbs)
;
; x = value

%include "rsa.inc"

%define x       rdi
%define value   rsi
%define left    rdx

routine bignum_set
.limb:  mov     [x], value
        xor     esi, esi                ; every limb above the first is zero
        add     x, 8
        dec     left
        jnz     .limb
        ret
.end:
