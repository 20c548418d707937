; void modexp_prepare(struct modulus *m, const uint64_t *n, size_t limbs)
;
; Bit-serial arithmetic needs only n and its length.

%include "rsa.inc"
extern bignum_copy

routine modexp_prepare
        mov     [rdi + modulus.limbs], rdx
        jmp     bignum_copy             ; n is the structure's first field
.end:
