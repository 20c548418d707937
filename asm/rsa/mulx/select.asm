; void select_power(uint64_t *x, const uint64_t *table, size_t entries, size_t index, size_t bytes)
;
; x = table[index], where an entry has `bytes` bytes. Every entry is read and all but one are
; masked away, so that the cache does not learn the index.

%include "rsa.inc"

%define x       rdi
%define table   rsi
%define entries rdx
%define bytes   r8
%define entry   r9
%define left    r10
%define column  r11

routine select_power
        vmovd   xmm5, ecx
        vpbroadcastd ymm5, xmm5         ; the index in every lane
        vpcmpeqd ymm6, ymm6, ymm6       ; -1
        xor     column, column
.column:                                ; 64 bytes of every entry
        lea     entry, [table + column]
        mov     left, entries
        vpxor   xmm0, xmm0, xmm0
        vpxor   xmm1, xmm1, xmm1
        vpxor   xmm4, xmm4, xmm4        ; the entry's number
.entry: vpcmpeqd ymm3, ymm4, ymm5
        vpsubd  ymm4, ymm4, ymm6
        vpand   ymm2, ymm3, [entry]
        vpand   ymm3, ymm3, [entry + 32]
        vpor    ymm0, ymm0, ymm2
        vpor    ymm1, ymm1, ymm3
        add     entry, bytes
        dec     left
        jnz     .entry
        vmovdqu [x + column], ymm0
        vmovdqu [x + column + 32], ymm1
        add     column, 64
        cmp     column, bytes
        jb      .column
        vzeroupper
        ret
.end:
