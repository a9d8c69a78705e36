/* Embeds the kernels that nvcc built. */
    .section .rodata
    .balign 64
    .globl lamprey_fatbin, lamprey_fatbin_end
    .hidden lamprey_fatbin, lamprey_fatbin_end
lamprey_fatbin:
    .incbin "kernels/lamprey.fatbin"
lamprey_fatbin_end:

    .section .note.GNU-stack, "", %progbits
