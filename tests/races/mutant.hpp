// The one fault that a run injects. mutate.sh and the harness ask for each by name.
#pragma once

#include <string_view>

namespace races {

inline std::string_view chosen_mutant;

inline bool is_mutant(std::string_view name) {
    return name == chosen_mutant;
}

} // namespace races
