// Hints for a misspelt word.
#pragma once

#include <string>
#include <vector>

namespace lakelet {

/// "did you mean x?" if one of `known` is close to `word`, else `otherwise`.
std::string suggest(const std::string& word, const std::vector<std::string>& known, const std::string& otherwise);

}  // namespace lakelet
