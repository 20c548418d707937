; Stands between a harness and each graded function; FUNCTIONS lists their names.
;
; The function runs on a stack of its own, which never moves and whose use can be measured. The
; registers that it must keep are filled with markers, and each one that comes back changed is
; named on standard error.
;
; With THREADS, the harness may call it on other threads too. There it stays on the thread's stack.
;
; For the check of constant time, the grader writes addresses and sizes into missrate_secrets in a
; copy of the program. Memcheck is then told that they are undefined, and to report during the
; function alone.

default rel

STACK_BYTES     equ 8 << 20
STACK_ARGUMENTS equ 8                   ; besides the six in registers
MARKER          equ 0x5afe5afe5afe5a00
SYS_WRITE       equ 1
SYS_EXIT_GROUP  equ 231
STDERR          equ 2

MOST_SECRETS    equ 16
MAKE_UNDEFINED  equ 0x4d430001          ; Valgrind's numbers for these requests
CHANGE_SILENCE  equ 0x1801

%define KEPT rbx, rbp, r12, r13, r14, r15

section .data
global missrate_secrets:data
missrate_secrets: times 2 * MOST_SECRETS + 1 dq 0

section .bss align=4096
global missrate_stack:data STACK_BYTES
missrate_stack: resb STACK_BYTES
harness_rsp:    resq 1
any_clobbered:  resq 1
request:        resq 6

; The linker's --wrap sends the harness's calls of f to __wrap_f, and __real_f to f.
%macro wrap 1-*
  %rep %0
    extern __real_%1
    global __wrap_%1:function
    __wrap_%1:
        lea     r11, [__real_%1]
        jmp     checked_call
    %rotate 1
  %endrep
%endmacro

%macro save_and_mark 1-*
  %assign index 0
  %rep %0
        push    %1
        mov     %1, MARKER + index
    %assign index index + 1
    %rotate 1
  %endrep
%endmacro

%macro check_and_restore 1-*
  %rep %0
    %rotate -1
    %assign index index - 1
    %defstr name %1
    section .rodata
    .says_%1: db "missrate: clobbered ", name, 10
    .said_%1:
    section .text
        mov     r11, MARKER + index
        cmp     %1, r11
        je      .kept_%1
        lea     rsi, [.says_%1]
        mov     edx, .said_%1 - .says_%1
        call    complain
    .kept_%1:
        pop     %1
  %endrep
%endmacro

section .text
        wrap    FUNCTIONS

; Calls r11 with the arguments that it was given.
checked_call:
        call    mark_secrets
        save_and_mark KEPT
%ifdef THREADS
        extern  __libc_stack_end
        mov     r10, [__libc_stack_end]
        sub     r10, rsp
        cmp     r10, STACK_BYTES
        jb      .on_first_thread
        sub     rsp, 8                          ; to keep it a multiple of 16
        times STACK_ARGUMENTS push qword [rsp + 8*(7 + STACK_ARGUMENTS)]
        call    r11
        add     rsp, 8*(1 + STACK_ARGUMENTS)
        jmp     .returned
.on_first_thread:
%endif
        mov     [harness_rsp], rsp
        mov     r10, rsp
        lea     rsp, [missrate_stack + STACK_BYTES]
%assign slot STACK_ARGUMENTS
%rep STACK_ARGUMENTS
        push    qword [r10 + 8*(6 + slot)]      ; above six registers and the return address
  %assign slot slot - 1
%endrep
        call    r11
        mov     rsp, [harness_rsp]
.returned:
        cld
        mov     r10, 1
        call    change_silence
        check_and_restore KEPT
        cmp     qword [any_clobbered], 0
        jne     .stop
        ret
.stop:  mov     edi, 1
        mov     eax, SYS_EXIT_GROUP
        syscall

complain:
        inc     qword [any_clobbered]
        mov     edi, STDERR
        mov     eax, SYS_WRITE
        syscall
        ret

mark_secrets:
        push    rbx
        lea     rbx, [missrate_secrets]
.next:  cmp     qword [rbx], 0
        je      .done
        mov     qword [request], MAKE_UNDEFINED
        push    qword [rbx]
        pop     qword [request + 8]
        push    qword [rbx + 8]
        pop     qword [request + 16]
        call    ask_valgrind
        add     rbx, 16
        jmp     .next
.done:  pop     rbx
        mov     r10, -1                 ; and on into change_silence

change_silence:                         ; by r10
        cmp     qword [missrate_secrets], 0
        jne     .ask
        ret
.ask:   mov     qword [request], CHANGE_SILENCE
        mov     [request + 8], r10      ; and on into ask_valgrind

ask_valgrind:
        push    rax
        push    rdx
        lea     rax, [request]
        rol     rdi, 3                  ; two whole turns: nothing, unless Valgrind is watching
        rol     rdi, 13
        rol     rdi, 61
        rol     rdi, 51
        db      0x48, 0x87, 0xdb        ; xchg rbx, rbx
        pop     rdx
        pop     rax
        ret
