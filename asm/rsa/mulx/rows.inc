; The step from which products, squares and reductions are all made.
;
; MULX multiplies without touching the flags, ADCX adds with CF alone and ADOX with OF alone. So
; the low halves and the high halves of eight products can be added in two carry chains at once.
; They are added to a window of eight registers, w0 to w7, which slides up the result by one limb
; a row. Each limb of the result is thus loaded and stored once for eight products.
;
; Lengths are padded to a multiple of eight limbs. Numbers are kept below R, not below n.

%include "rsa.inc"

%define low     rax
%define high    rbx
%define zero    rbp
%define a       rsi                     ; limbs that take turns in rdx
%define b       rcx                     ; eight limbs that each of those multiplies
%define t       rdi                     ; where in the result w0 belongs

%xdefine w0 r8
%xdefine w1 r9
%xdefine w2 r10
%xdefine w3 r11
%xdefine w4 r12
%xdefine w5 r13
%xdefine w6 r14
%xdefine w7 r15

GROUP equ 64                            ; eight limbs, in bytes

; Every register is taken, so the loops keep their state here.
struc work
  .product: resq 2 * MAX_LIMBS
  .q:       resq 8
  .x:       resq 1
  .m:       resq 1
  .bytes:   resq 1                      ; of one number
  .a_end:   resq 1
  .carry:   resq 1
endstruc

; Slides the window by renaming its registers, which costs no instruction. After eight rows the
; names are as they were.
%macro slide 0.nolist
  %xdefine finished w0
  %xdefine w0 w1
  %xdefine w1 w2
  %xdefine w2 w3
  %xdefine w3 w4
  %xdefine w4 w5
  %xdefine w5 w6
  %xdefine w6 w7
  %xdefine w7 finished
%endmacro

; Adds rdx b[%1] to the limbs %2 and %3 of the window.
%macro add_product 3.nolist
        mulx    high, low, [b + 8*%1]
        adcx    %2, low
        adox    %3, high
%endmacro

; The last product of a row starts the new top limb, %3. It takes both carries and cannot overflow.
%macro last_product 3.nolist
        mulx    %3, low, [b + 8*%1]
        adcx    %2, low
        adox    %3, zero
        adcx    %3, zero
%endmacro

; Products 1 to 7 of a row, once w0 is finished and its register free.
%macro rest_of_row 0.nolist
        add_product  1, w1, w2
        add_product  2, w2, w3
        add_product  3, w3, w4
        add_product  4, w4, w5
        add_product  5, w5, w6
        add_product  6, w6, w7
        last_product 7, w7, w0
        slide
%endmacro

; Repeats an instruction for each limb of the window, which it names as `w` and `limb`.
%macro each_limb 1+.nolist
  %assign limb 0
  %rep 8
    %xdefine w w%[limb]
        %1
    %assign limb limb + 1
  %endrep
  %undef w
  %undef limb
%endmacro
