/*
 * The common part of every LAMPREY_EXPORT: calls lamprey_route, and jumps to what it returns.
 * No function of NCCL's takes a floating-point argument, so only integer registers are saved.
 */
    .text
    .balign 16
    .globl lamprey_dispatch
    .hidden lamprey_dispatch
    .type lamprey_dispatch, %function
lamprey_dispatch:
    .cfi_startproc
#if defined(__x86_64__)
    sub $56, %rsp
    .cfi_adjust_cfa_offset 56
    mov %rdi, 0(%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov %rcx, 24(%rsp)
    mov %r8, 32(%rsp)
    mov %r9, 40(%rsp)
    mov %r11, %rdi
    mov 56(%rsp), %rsi
    call lamprey_route@PLT
    mov 0(%rsp), %rdi
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    mov 24(%rsp), %rcx
    mov 32(%rsp), %r8
    mov 40(%rsp), %r9
    add $56, %rsp
    .cfi_adjust_cfa_offset -56
    jmp *%rax
#else
    stp x29, x30, [sp, -96]!
    .cfi_adjust_cfa_offset 96
    .cfi_rel_offset x29, 0
    .cfi_rel_offset x30, 8
    mov x29, sp
    stp x0, x1, [sp, 16]
    stp x2, x3, [sp, 32]
    stp x4, x5, [sp, 48]
    stp x6, x7, [sp, 64]
    str x8, [sp, 80]
    mov x0, x9
    mov x1, x30
    bl lamprey_route
    mov x16, x0
    ldp x0, x1, [sp, 16]
    ldp x2, x3, [sp, 32]
    ldp x4, x5, [sp, 48]
    ldp x6, x7, [sp, 64]
    ldr x8, [sp, 80]
    ldp x29, x30, [sp], 96
    .cfi_adjust_cfa_offset -96
    .cfi_restore x29
    .cfi_restore x30
    br x16
#endif
    .cfi_endproc
    .size lamprey_dispatch, . - lamprey_dispatch

    .section .note.GNU-stack, "", %progbits
