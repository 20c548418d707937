; The start that modmul and modsquare share; `reduce` is their end. x is in rdi and m in %1.
%macro begin 1.nolist
        push    rbx
        push    rbp
        push    r12
        push    r13
        push    r14
        push    r15
        mov     [state + work.x], rdi
        mov     [state + work.m], %1
        imul    rax, [%1 + modulus.limbs], 8
        mov     [state + work.bytes], rax
        add     rdi, rax
        mov     [state + work.a_end], rdi
        lea     t, [state + work.product]
        vpxor   xmm0, xmm0, xmm0
%%clear:                                ; the upper half is stored before it is ever added to
        vmovdqa [t + rax - 32], ymm0
        vmovdqa [t + rax - 64], ymm0
        sub     rax, GROUP
        jnz     %%clear
%endmacro
