/* Embeds the benchmark's kernels. */
    .section .rodata
    .balign 64
    .globl fillers_fatbin
fillers_fatbin:
    .incbin "tools/measure/fillers.fatbin"

    .section .note.GNU-stack, "", %progbits
