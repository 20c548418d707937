; void shift_add_multiply(uint64_t *product, const uint64_t *x, const uint64_t *y, size_t limbs)
;
; product = x y, in 2 limbs limbs. For each bit of y from the top: double the product, and add x
; if the bit is 1.

%include "rsa.inc"
extern bignum_set, bignum_shift_left, bignum_add

%define product rbx
%define x       rbp
%define y       r12
%define limbs   r13
%define bit     r14

routine shift_add_multiply
        push    rbx
        push    rbp
        push    r12
        push    r13
        push    r14
        mov     product, rdi
        mov     x, rsi
        mov     y, rdx
        mov     limbs, rcx

        xor     esi, esi
        lea     rdx, [2*limbs]
        call    bignum_set
        imul    bit, limbs, 64

.next:  dec     bit
        js      .done
        mov     rdi, product
        xor     esi, esi
        lea     rdx, [2*limbs]
        call    bignum_shift_left

        mov     rcx, bit
        shr     rcx, 6
        mov     rax, [y + 8*rcx]
        mov     rcx, bit
        shr     rax, cl                 ; the count is taken modulo 64
        test    al, 1
        jz      .next                   ; as good as a coin toss to the branch predictor

        mov     rdi, product
        mov     rsi, x
        mov     rdx, limbs
        call    bignum_add
        lea     rdi, [product + 8*limbs]
.carry: add     [rdi], rax              ; the carry ripples into the upper half, never past it
        lea     rdi, [rdi + 8]
        jc      .carry
        jmp     .next

.done:  pop     r14
        pop     r13
        pop     r12
        pop     rbp
        pop     rbx
        ret
.end:
