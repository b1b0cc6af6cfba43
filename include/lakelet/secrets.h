// Lets a connector keep credentials out of its errors and out of the lake, by the rules that Lakelet itself follows.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace lakelet {

/// Makes any text fit to show or store. Each URI in it loses its user, password and query. `settings` are the names and
/// values that the connector was given, and wherever the text repeats a secret from among them, that becomes "***".
std::string hide_secrets(std::string text, const std::vector<std::pair<std::string, std::string>>& settings = {});

}  // namespace lakelet
