; void bignum_copy(uint64_t *to, const uint64_t *from, size_t limbs)
;
; to = from

%include "rsa.inc"

%define to      rdi
%define from    rsi
%define limbs   rdx
%define i       rcx

routine bignum_copy
        xor     ecx, ecx
.limb:  mov     rax, [from + 8*i]
        mov     [to + 8*i], rax
        inc     i
        cmp     i, limbs
        jb      .limb
        ret
.end:
