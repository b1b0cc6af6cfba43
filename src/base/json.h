// The one way to parse JSON. Copying, comparing or printing a parsed value recurses, so its depth is limited first.
#pragma once

#include <nlohmann/json.hpp>

#include "base/bytes.h"

namespace lakelet {

using Json = nlohmann::json;

/// Throws LimitError if the text is nested too deeply to be parsed. `name` describes the text in that error.
void check_json_depth(ByteView text, const std::string& name);

/// Throws LimitError as `check_json_depth` does, and Json::exception if the text is not JSON.
Json parse_json(ByteView text, const std::string& name);

/// Returns null if the text is too deep or is not JSON.
Json parse_json_or_null(ByteView text);

/// A member of an object, or null.
const Json& member_of(const Json& object, std::string_view name);

}  // namespace lakelet
