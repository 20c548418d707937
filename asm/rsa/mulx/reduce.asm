; reduce: x = product / R mod n, the end of modmul and modsquare. It pops what `begin` pushed.
;
; Adding q n, with q = t[0] (-1/n) mod 2^64, clears the lowest limb. Eight such q are found with
; the first eight limbs of n alone, and then meet the rest of n together.

%include "mulx/rows.inc"
extern add_rows, state

routine reduce
        mov     rax, [state + work.m]   ; n is the structure's first field
        add     rax, [state + work.bytes]
        mov     [state + work.a_end], rax
        mov     qword [state + work.carry], 0
        lea     t, [state + work.product]

.group: mov     b, [state + work.m]
        mov     a, [b + modulus.minus_inverse]
        each_limb mov w, [t + 8*limb]
%assign row 0
%rep 8
        mov     rdx, w0
        imul    rdx, a
        mov     [state + work.q + 8*row], rdx
        xor     ebp, ebp                ; zero, and both carries clear
        add_product 0, w0, w1
        rest_of_row
  %assign row row + 1
%endrep
        lea     a, [b + GROUP]
        lea     b, [state + work.q]
        add     t, GROUP
        call    add_rows

        mov     rdx, [state + work.carry]
        neg     rdx                     ; CF = the bit that the last group carried out
        each_limb adc w, [t + 8*limb]
        each_limb mov [t + 8*limb], w
        mov     edx, 0
        adc     edx, edx
        mov     [state + work.carry], rdx

        mov     rcx, [state + work.bytes]
        sub     t, rcx
        add     t, GROUP
        lea     rax, [state + work.product]
        add     rax, rcx
        cmp     t, rax
        jne     .group

        ; The result is below R + n. Subtracting n times its top bit, in rdx, needs no branch.
        mov     a, [state + work.m]
        mov     rbp, [state + work.x]
        shr     rcx, 6                  ; also clears CF, since the length is whole groups
.subtract:
%assign k 0
%rep 8
        mulx    high, low, [a + 8*k]
        mov     w0, [t + 8*k]
        sbb     w0, low
        mov     [rbp + 8*k], w0
  %assign k k + 1
%endrep
        lea     a, [a + GROUP]          ; lea and dec leave the borrow in CF alone
        lea     t, [t + GROUP]
        lea     rbp, [rbp + GROUP]
        dec     rcx
        jnz     .subtract

        pop     r15
        pop     r14
        pop     r13
        pop     r12
        pop     rbp
        pop     rbx
        ret
.end:
