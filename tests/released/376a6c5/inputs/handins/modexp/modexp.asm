; void modexp(uint64_t *x, const uint64_t *exponent, const uint64_t *modulus, size_t limbs)
;
; x = x^exponent mod modulus. This is correct, but it multiplies a bit at a time.

default rel
global modexp

MOST_LIMBS equ 8

%define x        rbx
%define exponent rbp
%define n        r12
%define limbs    r13
%define bit      r14

section .bss
base:    resq   MOST_LIMBS
product: resq   MOST_LIMBS

section .text
modexp:
        push    rbx
        push    rbp
        push    r12
        push    r13
        push    r14
        mov     x, rdi
        mov     exponent, rsi
        mov     n, rdx
        mov     limbs, rcx

        lea     rdi, [base]             ; base = x, and x = 1
.limb:  mov     rax, [x + 8*rcx - 8]
        mov     [rdi + 8*rcx - 8], rax
        mov     qword [x + 8*rcx - 8], 0
        loop    .limb
        mov     qword [x], 1

        imul    bit, limbs, 64
.next:  dec     bit                     ; from the top: square, and multiply for a 1
        js      .done
        mov     r8, x
        call    multiply
        mov     rax, bit
        shr     rax, 6
        mov     rax, [exponent + 8*rax]
        bt      rax, bit                ; the bit's number is taken modulo 64
        jnc     .next
        lea     r8, [base]
        call    multiply
        jmp     .next

.done:  pop     r14
        pop     r13
        pop     r12
        pop     rbp
        pop     rbx
        ret

; x = x [r8] mod n: for each bit of [r8], double the product, and add x for a 1.
multiply:
        lea     rdi, [product]
        mov     rcx, limbs
.clear: mov     qword [rdi + 8*rcx - 8], 0
        loop    .clear
        imul    r9, limbs, 64
.next:  dec     r9
        js      .done
        mov     rsi, rdi
        call    add_modulo
        mov     rax, r9
        shr     rax, 6
        mov     rax, [r8 + 8*rax]
        bt      rax, r9
        jnc     .next
        mov     rsi, x
        call    add_modulo
        jmp     .next
.done:  mov     rcx, limbs
.copy:  mov     rax, [rdi + 8*rcx - 8]
        mov     [x + 8*rcx - 8], rax
        loop    .copy
        ret

; [rdi] = [rdi] + [rsi] mod n
add_modulo:
        mov     rcx, limbs
        xor     edx, edx                ; also clears the carry, which inc and loop leave alone
.add:   mov     rax, [rsi + 8*rdx]
        adc     [rdi + 8*rdx], rax
        inc     rdx
        loop    .add
        jc      .reduce
.compare:                               ; from the top, until two limbs differ
        mov     rax, [rdi + 8*rdx - 8]
        cmp     rax, [n + 8*rdx - 8]
        jb      .done
        ja      .reduce
        dec     rdx
        jnz     .compare
.reduce:
        mov     rcx, limbs
        xor     edx, edx
.subtract:
        mov     rax, [n + 8*rdx]
        sbb     [rdi + 8*rdx], rax
        inc     rdx
        loop    .subtract
.done:  ret
