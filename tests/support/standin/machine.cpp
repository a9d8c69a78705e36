#include "tests/support/standin/machine.hpp"

#include <cstdlib>

namespace standin {
namespace {

std::string setting(const char *name, const char *fallback) {
    const char *text = std::getenv(name);
    return text != nullptr ? text : fallback;
}

int only_visible_gpu() {
    return std::stoi(setting("STANDIN_VISIBLE", "-1"));
}

} // namespace

int gpu_count() {
    return std::stoi(setting("STANDIN_GPUS", "8"));
}

int device_count() {
    return only_visible_gpu() >= 0 ? 1 : gpu_count();
}

int gpu_of_device(int device) {
    return only_visible_gpu() >= 0 ? only_visible_gpu() : device;
}

bool has_peer_access(int from_gpu, int to_gpu) {
    return from_gpu == to_gpu || setting("STANDIN_LINKS", "switch") != "none";
}

bool has_nvlink(int from_gpu, int to_gpu) {
    const std::string links = setting("STANDIN_LINKS", "switch");
    return links == "switch" || (links == "pairs" && from_gpu / 2 == to_gpu / 2);
}

int architecture() {
    return std::stoi(setting("STANDIN_ARCH", "90"));
}

CUuuid uuid_of(int gpu) {
    CUuuid uuid;
    for (size_t i = 0; i < sizeof uuid.bytes; i++)
        uuid.bytes[i] = static_cast<char>(0xf0 + i);
    uuid.bytes[sizeof uuid.bytes - 1] = static_cast<char>(gpu);
    return uuid;
}

std::string &chosen_fault() {
    static auto &chosen = *new std::string(setting("STANDIN_FAULT", ""));
    return chosen;
}

bool has_fault(const std::string &fault) {
    return chosen_fault() == fault;
}

} // namespace standin
