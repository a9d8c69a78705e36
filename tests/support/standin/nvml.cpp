// The stand-in's libnvidia-ml.so.1.
#include <cstdint>
#include <cstdlib>
#include <cstring>

#include "tests/support/standin/machine.hpp"

namespace {

enum { kOk = 0, kNotSupported = 5, kNotFound = 6, kDriverNotLoaded = 9, kNvlinkCapability = 2 };

} // namespace

extern "C" {

int nvmlInit_v2() {
    return standin::has_fault("no-nvml") ? kDriverNotLoaded : kOk;
}

int nvmlShutdown() {
    return kOk;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, uintptr_t *device) {
    constexpr char kPrefix[] = "GPU-f0f1f2f3-f4f5-f6f7-f8f9-fafbfcfdfe";
    constexpr size_t kLength = sizeof kPrefix - 1;
    if (std::strncmp(uuid, kPrefix, kLength) != 0 || std::strlen(uuid) != kLength + 2)
        return kNotFound;
    *device = std::strtoul(uuid + kLength, nullptr, 16);
    return kOk;
}

int nvmlDeviceGetP2PStatus(uintptr_t from, uintptr_t to, int capability, int *status) {
    const auto supports =
        capability == kNvlinkCapability ? standin::has_nvlink : standin::has_peer_access;
    *status = supports(static_cast<int>(from), static_cast<int>(to)) ? kOk : kNotSupported;
    return kOk;
}
}
