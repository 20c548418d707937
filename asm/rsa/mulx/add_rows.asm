; add_rows: window:t += a b, for the limbs from a up to work.a_end and the eight limbs at b.
;
; Not a C function: rows.inc names its registers. It leaves a and t past the limbs that it did,
; and the result's next eight limbs in the window.

%include "mulx/rows.inc"

section .bss align=64
global state:data work_size
state:  resb    work_size

routine add_rows
        cmp     a, [state + work.a_end]
        je      .done
.eight_rows:
%assign row 0
%rep 8
        mov     rdx, [a + 8*row]
        xor     ebp, ebp                ; zero, and both carries clear
        adox    w0, [t + 8*row]
        add_product 0, w0, w1
        mov     [t + 8*row], w0
        rest_of_row
  %assign row row + 1
%endrep
        add     a, GROUP
        add     t, GROUP
        cmp     a, [state + work.a_end]
        jne     .eight_rows
.done:  ret
.end:
