; For a harness that needs no C library. Starting that takes most of a short run under Valgrind.
;
;   long missrate_read(void *bytes, long length)          from standard input
;   long missrate_write(const void *bytes, long length)   to standard output
;
; With START, it also has the program's first instructions.

SYS_READ        equ 0
SYS_WRITE       equ 1
SYS_EXIT_GROUP  equ 231

section .text
global missrate_read:function, missrate_write:function
missrate_read:
        mov     eax, SYS_READ
        jmp     transfer
missrate_write:
        mov     eax, SYS_WRITE
transfer:
        mov     rdx, rsi
        mov     rsi, rdi
        mov     edi, eax                ; descriptors 0 and 1 have the numbers of their calls
        syscall
        ret

%ifdef START
extern main
global _start:function
_start: mov     rdi, [rsp]              ; the kernel leaves argc there, and argv above it
        lea     rsi, [rsp + 8]
        call    main
        mov     edi, eax
        mov     eax, SYS_EXIT_GROUP
        syscall
%endif
