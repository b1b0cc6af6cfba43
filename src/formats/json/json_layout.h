// What the survey of a JSON file settled for its rows, or for a value nested in them. A list shares that of its items.
#pragma once

#include <map>

#include "formats/values/dates.h"

namespace lakelet {

struct JsonLayout {
  std::string name{};
  DayOrder day_order = DayOrder::unknown;
  /// The keys that give a column or a field another name than their own.
  std::map<std::string, std::string, std::less<>> renamed_keys{};
  /// The members for which something was settled. In most files there is none.
  std::vector<JsonLayout> members{};

  ByteView name_of(ByteView key) const {
    const auto found = renamed_keys.find(key);
    return found == renamed_keys.end() ? key : ByteView(found->second);
  }

  const JsonLayout& member(ByteView member_name) const {
    static const JsonLayout nothing;
    const auto found = std::ranges::find(members, member_name, &JsonLayout::name);
    return found == members.end() ? nothing : *found;
  }
};

}  // namespace lakelet
