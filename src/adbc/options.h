// Reads the values of ADBC's options, which arrive as text.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace lakelet::adbc {

/// The value of an option. A caller may pass none, to take the option back.
using OptionValue = std::optional<std::string>;

bool parse_switch(const std::string& key, const OptionValue& value);
std::uint32_t parse_count(const std::string& key, const OptionValue& value);
inline std::string spell_switch(bool is_on) { return is_on ? "true" : "false"; }

/// ADBC asks for another status when an unknown option is set than when one is read.
[[noreturn]] void refuse_option(const std::string& key);
[[noreturn]] void throw_no_option(const std::string& key);

}  // namespace lakelet::adbc
