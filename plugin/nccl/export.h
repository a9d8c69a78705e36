/*
 * Exports a function under one of NCCL's names. The export knows no signature: it asks
 * lamprey_route where this caller's call belongs, and jumps there with the arguments untouched.
 */
#ifndef LAMPREY_NCCL_EXPORT_H
#define LAMPREY_NCCL_EXPORT_H

#define LAMPREY_PUBLIC __attribute__((visibility("default")))

struct lamprey_export {
    const char *name;
    struct lamprey_route *_Atomic routes;
};

/* These two are for lamprey/libnccl.so.2, and no interface for programs. */

/* Never NULL. `caller` is the call's return address. */
LAMPREY_PUBLIC void *lamprey_route(struct lamprey_export *export, const void *caller);

/* Makes NCCL_TUNER_PLUGIN name us, and passes the tuner that it named to LAMPREY_NEXT_TUNER. */
LAMPREY_PUBLIC void lamprey_nominate(void);

/* The export's address goes to dispatch.S in a register that holds no argument. */
#if defined(__x86_64__)
#define LAMPREY_JUMP(export) "endbr64\nlea " export "(%rip), %r11\njmp lamprey_dispatch\n"
#elif defined(__aarch64__)
#define LAMPREY_JUMP(export)                                                                       \
    "hint 34\nadrp x9, " export "\nadd x9, x9, :lo12:" export "\nb lamprey_dispatch\n"
#else
#error "CUDA hosts are x86-64 or AArch64"
#endif

#define LAMPREY_EXPORT(symbol)                                                                     \
    __attribute__((used)) struct lamprey_export export_##symbol = {.name = #symbol};               \
    __asm__(".pushsection .text\n.balign 16\n.globl " #symbol "\n.type " #symbol                   \
            ", %function\n" #symbol ":\n" LAMPREY_JUMP("export_" #symbol) ".size " #symbol         \
                                                                          ", . - " #symbol         \
                                                                          "\n.popsection");

#endif
