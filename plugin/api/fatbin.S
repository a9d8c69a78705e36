/* Embeds the zero-copy kernels. */
    .section .rodata
    .balign 64
    .globl lamprey_zero_copy_fatbin, lamprey_zero_copy_fatbin_end
    .hidden lamprey_zero_copy_fatbin, lamprey_zero_copy_fatbin_end
lamprey_zero_copy_fatbin:
    .incbin "kernels/zero_copy.fatbin"
lamprey_zero_copy_fatbin_end:

    .section .note.GNU-stack, "", %progbits
