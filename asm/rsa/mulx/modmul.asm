; void modmul(uint64_t *x, const uint64_t *y, const struct modulus *m)
;
; x = x y / R mod n. The whole product comes first, eight limbs of y at a time.

%include "mulx/rows.inc"
%include "mulx/begin.inc"
extern add_rows, reduce, state

routine modmul
        begin   rdx
        mov     b, rsi
.group: mov     a, [state + work.x]
        each_limb xor w, w
        call    add_rows
        each_limb mov [t + 8*limb], w
        add     b, GROUP
        lea     rax, [state + work.product - GROUP]
        sub     t, [state + work.bytes] ; back to where this group began
        add     rax, [state + work.bytes]
        cmp     t, rax
        lea     t, [t + GROUP]
        jne     .group
        jmp     reduce
.end:
