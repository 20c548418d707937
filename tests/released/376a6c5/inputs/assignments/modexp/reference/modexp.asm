; void modexp(uint64_t *x, const uint64_t *exponent, const uint64_t *modulus, size_t limbs)
;
; x = x^exponent mod modulus, by square-and-multiply on Montgomery products. R is 2^(64 limbs).

default rel
global modexp

MOST_LIMBS equ 8

%define x        rbx
%define exponent rbp
%define n        r12
%define limbs    r13
%define bit      r14
%define inverse  r15                    ; -1/n mod 2^64
%define s        rdi                    ; the address of sum, throughout

section .bss align=64
sum:    resq    MOST_LIMBS + 4          ; so that up to four limbs of it and of base use both sets
base:   resq    MOST_LIMBS

section .text
modexp:
        push    rbx
        push    rbp
        push    r12
        push    r13
        push    r14
        push    r15
        mov     x, rdi
        mov     exponent, rsi
        mov     n, rdx
        mov     limbs, rcx
        lea     s, [sum]

        mov     inverse, [n]            ; right in 3 bits; each Newton step doubles that
%rep 5
        mov     rax, [n]
        imul    rax, inverse
        neg     rax
        add     rax, 2
        imul    inverse, rax
%endrep
        neg     inverse

        call    times_r
        lea     rsi, [base]
        mov     rcx, limbs
.limb:  mov     rax, [x + 8*rcx - 8]    ; base = x R
        mov     [rsi + 8*rcx - 8], rax
        loop    .limb
        mov     rsi, x
        call    set_to_one
        call    times_r

        imul    bit, limbs, 64
.next:  dec     bit
        js      .done
        mov     rsi, x
        call    multiply
        mov     rax, bit
        shr     rax, 6
        mov     rax, [exponent + 8*rax]
        bt      rax, bit
        jnc     .next
        lea     rsi, [base]
        call    multiply
        jmp     .next

.done:  lea     rsi, [base]             ; a product with 1 divides by R
        call    set_to_one
        call    multiply
        pop     r15
        pop     r14
        pop     r13
        pop     r12
        pop     rbp
        pop     rbx
        ret

; [rsi] = 1
set_to_one:
        mov     rcx, limbs
.limb:  mov     qword [rsi + 8*rcx - 8], 0
        loop    .limb
        mov     qword [rsi], 1
        ret

; x = x R mod n, by doubling.
times_r:
        imul    bit, limbs, 64
.double:
        mov     rcx, limbs
        xor     edx, edx
.limb:  mov     rax, [x + 8*rdx]
        adc     rax, rax
        mov     [s + 8*rdx], rax
        inc     rdx
        loop    .limb
        setc    al
        movzx   r11d, al
        call    reduce
        dec     bit
        jnz     .double
        ret

%define factor r8
%define carry  r9
%define passes r10
%define top    r11

; Adds factor times the limb at %1 and the carry to sum[rcx], and stores that %2 bytes lower.
%macro multiply_add 2
        mov     rax, [%1 + 8*rcx]
        mul     factor
        add     rax, [s + 8*rcx]
        adc     rdx, 0
        add     rax, carry
        adc     rdx, 0
        mov     [s + 8*rcx - %2], rax
        mov     carry, rdx
        inc     rcx
        cmp     rcx, limbs
%endmacro

; x = x [rsi] / R mod n. Each pass adds x times a limb, then the multiple of n that clears the
; lowest limb, which is dropped.
multiply:
        mov     rcx, limbs
.clear: mov     qword [s + 8*rcx - 8], 0
        loop    .clear
        xor     top, top
        mov     passes, limbs
.pass:  lodsq
        mov     factor, rax
        xor     carry, carry
        xor     ecx, ecx
.product:
        multiply_add x, 0
        jb      .product
        movq    xmm0, carry

        mov     factor, [s]
        imul    factor, inverse
        mov     rax, [n]
        mul     factor
        add     rax, [s]
        adc     rdx, 0
        mov     carry, rdx
        mov     ecx, 1
.multiple:
        multiply_add n, 8
        jb      .multiple

        movq    rax, xmm0
        xor     edx, edx
        add     top, rax
        adc     edx, 0
        add     top, carry
        adc     edx, 0
        mov     [s + 8*limbs - 8], top
        mov     top, rdx
        dec     passes
        jnz     .pass

; x = top:sum mod n, for a value below 2n. It chooses with cmov, which cannot be mispredicted.
reduce:
        mov     rcx, limbs
        xor     edx, edx
.subtract:
        mov     rax, [s + 8*rdx]
        sbb     rax, [n + 8*rdx]
        mov     [x + 8*rdx], rax
        inc     rdx
        loop    .subtract
        sbb     top, 0
        mov     rcx, limbs
.choose:
        mov     rax, [x + 8*rcx - 8]
        cmovc   rax, [s + 8*rcx - 8]
        mov     [x + 8*rcx - 8], rax
        loop    .choose
        ret
