; missrate_entry: where a graded program starts, before the C library and any constructor.

extern missrate_confine, _start

section .text
global missrate_entry:function (missrate_entry.end - missrate_entry)
missrate_entry:
        call    missrate_confine
        xor     edx, edx                ; as the kernel leaves it: no function to call at exit
        jmp     _start
.end:
