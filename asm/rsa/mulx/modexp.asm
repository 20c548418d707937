; void modexp(uint64_t *x, const uint64_t *exponent, size_t exponent_bits,
;             const struct modulus *m)
;
; x = x^exponent mod n, by fixed windows: five squares, then one product with x^0 ... x^31 as the
; next five bits say. Even x^0 is multiplied in, so every exponent of a length takes the same
; instructions and touches the same addresses.

%include "rsa.inc"
extern bignum_copy, bignum_set, bignum_subtract, modmul, modsquare, select_power

WIDE    equ 5
NARROW  equ 2                           ; for an exponent too short to repay a large table

%define m        rbx
%define exponent rbp
%define bit      r12
%define width    r13
%define entry    r14                    ; while the table is filled
%define window   r14                    ; afterwards
%define left     r15

section .bss align=64
global power:data MAX_BYTES
global factor:data MAX_BYTES
global powers:data (MAX_BYTES << WIDE)
power:  resq    MAX_LIMBS
factor: resq    MAX_LIMBS
powers: resq    MAX_LIMBS << WIDE

; Calls a routine whose third argument is the padded length.
%macro with_limbs 1.nolist
        mov     rdx, [m + modulus.limbs]
        call    %1
%endmacro

routine modexp
        push    rbx
        push    rbp
        push    r12
        push    r13
        push    r14
        push    r15
        push    rdi
        mov     exponent, rsi
        mov     bit, rdx
        mov     m, rcx
        mov     width, WIDE
        mov     eax, NARROW
        cmp     bit, 64
        cmovbe  width, rax

        lea     rdi, [factor]           ; factor = x R
        xor     esi, esi
        with_limbs bignum_set
        lea     rdi, [factor]
        mov     rsi, [rsp]
        mov     rdx, [m + modulus.given_limbs]
        call    bignum_copy
        lea     rdi, [factor]
        lea     rsi, [m + modulus.r_squared]
        mov     rdx, m
        call    modmul

        lea     rdi, [power]            ; power = 1 R
        mov     esi, 1
        with_limbs bignum_set
        lea     rdi, [power]
        lea     rsi, [m + modulus.r_squared]
        mov     rdx, m
        call    modmul

        lea     entry, [powers]         ; powers[k] = x^k R
        xor     left, left
        bts     left, width
.fill:  mov     rdi, entry
        lea     rsi, [power]
        with_limbs bignum_copy
        dec     left
        jz      .filled
        mov     rax, [m + modulus.limbs]
        lea     entry, [entry + 8*rax]
        lea     rdi, [power]
        lea     rsi, [factor]
        mov     rdx, m
        call    modmul
        jmp     .fill
.filled:

        lea     rax, [bit - 1]          ; the top window takes the bits that are left over
        xor     edx, edx
        div     width
        lea     left, [rdx + 1]
        lea     rdi, [power]
        call    .next_power
.window:
        test    bit, bit
        jz      .finish
        mov     left, width
.square:
        lea     rdi, [power]
        mov     rsi, m
        call    modsquare
        dec     left
        jnz     .square
        mov     left, width
        lea     rdi, [factor]
        call    .next_power
        lea     rdi, [power]
        lea     rsi, [factor]
        mov     rdx, m
        call    modmul
        jmp     .window

.finish:
        lea     rdi, [factor]           ; a product with 1 divides by R, and gives at most n
        mov     esi, 1
        with_limbs bignum_set
        lea     rdi, [power]
        lea     rsi, [factor]
        mov     rdx, m
        call    modmul
        pop     left
        mov     rdi, left
        lea     rsi, [power]
        mov     rdx, [m + modulus.given_limbs]
        call    bignum_copy
        lea     rdi, [power]
        lea     rsi, [m + modulus.n]
        with_limbs bignum_subtract
        neg     rax                     ; all ones if it is below n, and zero if it is n
        mov     rcx, [m + modulus.given_limbs]
.mask:  and     [left + 8*rcx - 8], rax
        loop    .mask

        pop     r15
        pop     r14
        pop     r13
        pop     r12
        pop     rbp
        pop     rbx
        ret

.next_power:                            ; [rdi] = the power that the next `left` bits name
        xor     window, window
.bit:   dec     bit
        mov     rax, bit
        shr     rax, 6
        shrx    rax, [exponent + 8*rax], bit
        and     eax, 1
        lea     window, [rax + 2*window]
        dec     left
        jnz     .bit
        lea     rsi, [powers]
        xor     edx, edx
        bts     rdx, width
        mov     rcx, window
        imul    r8, [m + modulus.limbs], 8
        jmp     select_power
.end:
