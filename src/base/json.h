// The one way to parse JSON. Copying, comparing or printing a parsed value recurses, so its depth is limited first.
#pragma once

#include <nlohmann/json.hpp>

#include "base/bytes.h"

namespace lakelet {

using Json = nlohmann::json;

/// LimitError if it is nested too deeply to be parsed. `name` says what the text is.
void check_json_depth(ByteView text, const std::string& name);

/// The same LimitError, and Json::exception if it is not JSON.
Json parse_json(ByteView text, const std::string& name);

/// Null instead of either error.
Json parse_json_or_null(ByteView text);

}  // namespace lakelet
