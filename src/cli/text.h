// Values as text for people.
#pragma once

#include <string>
#include <string_view>

#include "lakelet/options.h"

namespace lakelet::cli {

/// Spells out what a terminal would obey or could not show: control characters other than those in `kept`, overrides of
/// the writing direction, and bytes that are not UTF-8.
std::string escape_controls(std::string_view text, std::string_view kept = "");

/// The number of columns that the text takes on a terminal.
std::size_t display_width(const std::string& text);

/// Cuts the text to `width` columns, with an ellipsis.
std::string shortened(const std::string& text, std::size_t width);

/// These format a time in UTC: the first to the second, and the other as ISO 8601 in full.
std::string readable_time(Timestamp time);
std::string exact_time(Timestamp time);

}  // namespace lakelet::cli
