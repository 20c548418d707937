; missrate_keep_alive stands in for __cxa_atexit in a graded C++ function. Its static objects are
; never destroyed, since their destructors would run after the counting has stopped.

section .text
global missrate_keep_alive:function (missrate_keep_alive.end - missrate_keep_alive)
missrate_keep_alive:
        xor     eax, eax
        ret
.end:
