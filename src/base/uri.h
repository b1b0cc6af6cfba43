// The little that Lakelet needs to know of URIs in general.
#pragma once

#include <string>

namespace lakelet {

/// Whether `text` has a scheme, and so is not a local path.
inline bool is_uri(const std::string& text) { return text.find("://") != std::string::npos; }

/// Undoes percent-encoding. A percent sign that starts no escape stays as it is.
std::string percent_decode(std::string_view text);

}  // namespace lakelet
