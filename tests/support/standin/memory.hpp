// Which device may touch which addresses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace standin {

struct Range {
    uint64_t start;
    uint64_t bytes;
    int gpu;         // where it lives; -1 for pinned host memory
    bool imported;   // another rank's
    unsigned grants; // a bit for each device
};

inline bool holds(const Range &range, uint64_t address, uint64_t bytes) {
    return address - range.start < range.bytes && address - range.start + bytes <= range.bytes;
}

// Needs the driver lock.
std::vector<Range> ranges_granted_to(int device);

} // namespace standin
