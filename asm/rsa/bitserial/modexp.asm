; void modexp(uint64_t *x, const uint64_t *exponent, size_t exponent_bits,
;             const struct modulus *m)
;
; x = x^exponent mod n. The bit-serial modmul takes numbers as they are, so there is nothing to
; convert first.

%include "rsa.inc"
extern square_multiply

routine modexp
        jmp     square_multiply
.end:
