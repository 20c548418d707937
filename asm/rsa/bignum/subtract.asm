; uint64_t bignum_subtract(uint64_t *x, const uint64_t *y, size_t limbs)
;
; x = x - y. Returns the borrow out of the top limb.

%include "rsa.inc"

%define x       rdi
%define y       rsi
%define left    rdx
%define i       rcx

routine bignum_subtract
        xor     ecx, ecx                ; also clears CF
.limb:  mov     rax, [y + 8*i]
        sbb     [x + 8*i], rax
        inc     i                       ; inc and dec leave the borrow in CF alone
        dec     left
        jnz     .limb
        setc    al
        movzx   eax, al
        ret
.end:
