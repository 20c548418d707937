; uint64_t bignum_add(uint64_t *x, const uint64_t *y, size_t limbs)
;
; x = x + y. Returns the carry out of the top limb.

%include "rsa.inc"

%define x       rdi
%define y       rsi
%define left    rdx
%define i       rcx

routine bignum_add
        xor     ecx, ecx                ; also clears CF
.limb:  mov     rax, [y + 8*i]
        adc     [x + 8*i], rax
        inc     i                       ; inc and dec leave the carry in CF alone
        dec     left
        jnz     .limb
        setc    al
        movzx   eax, al
        ret
.end:
