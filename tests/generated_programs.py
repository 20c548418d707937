"""NASM programs made of the accesses that cachegrind counts in special ways."""

import random

SCALAR = [
    "mov rax, {at}",
    "movzx eax, byte {at}",
    "mov {at}, ax",
    "add {at}, rax",
    "inc dword {at}",
    "mov rax, {at}\nmov {at}, rax",
    "xchg {at}, rax",
    "lock add qword {at}, 1",
    "lock xadd {at}, eax",
    "lock cmpxchg {at}, rdx",
    "lock cmpxchg16b {aligned}",
    "push qword {at}\npop qword {other}",
    "mov eax, 70\nbts {at}, rax",
    "fld tword {at}\nfstp tword {other}",
    "fxsave {aligned}",
    "fnstenv {at}",
    "movdqu xmm0, {at}",
    "movdqu {at}, xmm0",
    "lea rsi, {at}\nlea rdi, {other}\nmov ecx, {count}\nrep movsb",
    "lea rdi, {at}\nmov ecx, {count}\nrep stosq",
    "lea rsi, {at}\nlea rdi, {other}\nmov ecx, {count}\nrepe cmpsw",
    "test r15, {count}\njz skip{n}\nmov rdx, {at}\nskip{n}:",
    "lea rax, [rel skip{n}]\njmp rax\nskip{n}:",
]
VECTOR = [
    "vmovdqu ymm0, {at}",
    "vmovdqu {at}, ymm0",
    "vmovdqu ymm1, [masks + {count}]\nvpmaskmovd ymm0, ymm1, {at}",
    "vmovdqu ymm1, [masks + {count}]\nvpmaskmovq {at}, ymm1, ymm0",
    "vmovdqu ymm1, [masks + {count}]\nvmovdqu ymm2, [steps]\nvpgatherdd ymm0, [rbx + 8*ymm2], ymm1",
    "lea rdi, {at}\nmovdqu xmm1, [masks + {count}]\nmaskmovdqu xmm0, xmm1",
    "xor edx, edx\nmov eax, 7\nxsave {aligned}",
]


def program(seed, with_avx2):
    draw = random.Random(seed)
    templates = (SCALAR + VECTOR * with_avx2) * 3
    draw.shuffle(templates)
    body = [
        template.format(
            at=f"[rbx + {draw.randrange(9000)}]",
            other=f"[rbx + {draw.randrange(9000)}]",
            aligned=f"[area + {64 * draw.randrange(100)}]",
            count=draw.randrange(1, 40),
            n=n,
        )
        for n, template in enumerate(templates)
    ]
    masks = ", ".join(str(draw.choice([0, 255])) for _ in range(80))
    return "\n".join(
        [
            "global _start\nsection .text\n_start: mov r15, 150",
            "again: imul rbx, r15, 173\nadd rbx, area",
            *body,
            "dec r15\njnz again\nmov eax, 60\nxor edi, edi\nsyscall",
            f"section .data\nmasks: db {masks}\nsteps: dd 0, 9, 33, 2, 70, 71, 150, 5",
            "section .bss align=64\narea: resb 65536\n",
        ]
    )
