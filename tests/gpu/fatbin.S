/* Embeds the GPU tests' kernels. */
    .section .rodata
    .balign 64
    .globl test_fatbin
test_fatbin:
    .incbin "tests/gpu/kernels.fatbin"

    .section .note.GNU-stack, "", %progbits
