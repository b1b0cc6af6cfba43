// Hints for a misspelt word.
#pragma once

#include <string>
#include <vector>

namespace lakelet {

/// Returns "did you mean x?" if some x among `known` is close to `word`, and otherwise `otherwise`.
std::string suggest(const std::string& word, const std::vector<std::string>& known, const std::string& otherwise);

}  // namespace lakelet
