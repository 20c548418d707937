; RSA's modular exponentiation. Every implementation defines two routines:
;
;   void modexp_prepare(struct modulus *m, const uint64_t *n, size_t limbs);
;   void modexp(uint64_t *x, const uint64_t *exponent, size_t exponent_bits,
;               const struct modulus *m);                        x = x^exponent mod n
;
; A number is an array of 64-bit limbs, least significant first. n is odd and has 2 to 64 limbs,
; the top one not zero. x < n, and 0 < exponent < 2^exponent_bits. All routines follow the
; System V calling convention: arguments in rdi, rsi, rdx, rcx; rbx, rbp and r12 to r15 are kept.
;
; This is teaching material. Do not use it to protect real data.

default rel

MAX_LIMBS       equ 64
MAX_BYTES       equ 8 * MAX_LIMBS

struc modulus
  .n:             resq MAX_LIMBS
  .r_squared:     resq MAX_LIMBS        ; R^2 mod n, where R = 2^(64 limbs); Montgomery only
  .limbs:         resq 1
  .minus_inverse: resq 1                ; -1/n mod 2^64; Montgomery only
  .given_limbs:   resq 1                ; before any padding; Montgomery only
endstruc

; Starts a routine, which ends at its label `.end`. Profilers name only symbols that have a size.
%macro routine 1.nolist
  section .text
  global %1:function (%1.end - %1)
  align 16
  %1:
%endmacro
