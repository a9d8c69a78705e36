#include "plugin/nccl/tally.h"

const char *lamprey_path_name(enum lamprey_path path) {
    static const char *const names[LAMPREY_PATHS] = {[LAMPREY_IN_PIECES] = "in-pieces",
                                                     [LAMPREY_TOO_LARGE] = "too-large",
                                                     [LAMPREY_NO_TEAM] = "not-accelerated",
                                                     [LAMPREY_AWAITING_RANKS] = "awaiting-ranks",
                                                     [LAMPREY_LATE_CALLER] = "late-library",
                                                     [LAMPREY_CUSTOM_OP] = "custom-op",
                                                     [LAMPREY_CALL_CONFIG] = "per-call-config",
                                                     [LAMPREY_NO_FP8] = "no-fp8",
                                                     [LAMPREY_EMPTY_OR_INVALID] =
                                                         "empty-or-invalid",
                                                     [LAMPREY_SUSPENDED] = "suspended",
                                                     [LAMPREY_REVOKED] = "revoked",
                                                     [LAMPREY_SIMULATED] = "simulated"};
    return path < LAMPREY_IN_PIECES ? lamprey_algorithms[path].name : names[path];
}

unsigned lamprey_size_class_of(uint64_t bytes) {
    if (bytes <= 1 << LAMPREY_SMALLEST_CLASS_BITS)
        return 0;
    const unsigned bits = 64 - (unsigned)__builtin_clzll(bytes - 1);
    return lamprey_smaller(bits - LAMPREY_SMALLEST_CLASS_BITS, LAMPREY_SIZE_CLASSES - 1);
}

uint64_t lamprey_size_class_top(unsigned size_class) {
    return size_class + 1 < LAMPREY_SIZE_CLASSES
               ? UINT64_C(1) << (LAMPREY_SMALLEST_CLASS_BITS + size_class)
               : 0;
}
