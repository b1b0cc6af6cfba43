// Copying, comparing or printing parsed JSON recurses, so text from outside is measured before it is parsed.
#pragma once

#include "base/bytes.h"

namespace lakelet {

bool is_json_too_deep(ByteView text);

/// LimitError if it is. `name` says what the text is.
void check_json_depth(ByteView text, const std::string& name);

}  // namespace lakelet
