; void modsquare(uint64_t *x, const struct modulus *m)
;
; x = x x / R mod n. A square holds each x[i] x[j] twice, so it takes only the products with
; i > j, doubles their sum, and adds the squares of the limbs: about half the multiplications.

%include "mulx/rows.inc"
%include "mulx/begin.inc"
extern add_rows, reduce, state

routine modsquare
        begin   rsi
        mov     b, [state + work.x]

.group:                                 ; within a group, row k has only k products
        slide                           ; and row 0 has none
        mov     rdx, [b + 8]
        mulx    w1, w0, [b]
        add     w0, [t + 8]
        adc     w1, 0
        mov     [t + 8], w0
        slide
%assign row 2
%rep 6
  %assign last row - 1
        mov     rdx, [b + 8*row]
        xor     w%[last], w%[last]
        xor     ebp, ebp                ; zero, and both carries clear
        adox    w0, [t + 8*row]
  %assign k 0
  %rep last
    %assign above k + 1
        add_product k, w%[k], w%[above]
    %assign k above
  %endrep
        last_product last, w%[last], w%[row]
        mov     [t + 8*row], w0
        slide
  %assign row row + 1
%endrep
        xor     w7, w7

        lea     a, [b + GROUP]          ; the limbs above the group take all of its eight
        add     t, GROUP
        call    add_rows
        each_limb mov [t + 8*limb], w
        add     b, GROUP
        mov     rax, b
        sub     rax, [state + work.x]
        lea     t, [state + work.product]
        lea     t, [t + 2*rax]
        cmp     b, [state + work.a_end]
        jne     .group

        mov     a, [state + work.x]
        lea     t, [state + work.product]
        mov     rcx, [state + work.bytes]
        xor     eax, eax
.diagonal:                              ; CF doubles the sum while OF adds the squares
%assign k 0
%rep 8
        mov     rdx, [a + 8*k]
        mulx    high, low, rdx
        mov     w0, [t + 16*k]
        mov     w1, [t + 16*k + 8]
        adcx    w0, w0
        adcx    w1, w1
        adox    w0, low
        adox    w1, high
        mov     [t + 16*k], w0
        mov     [t + 16*k + 8], w1
  %assign k k + 1
%endrep
        lea     a, [a + GROUP]          ; lea and jrcxz leave both carries alone
        lea     t, [t + 2*GROUP]
        lea     rcx, [rcx - GROUP]
        jrcxz   .done
        jmp     .diagonal
.done:  jmp     reduce
.end:
