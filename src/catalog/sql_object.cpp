#include "catalog/sql_object.h"

namespace lakelet {
namespace {

constexpr std::array object_kinds{"view", "macro", "table macro", "type"};

std::optional<std::string> plain_view_with_key(const std::string& key) {
  const std::string prefix = object_key(ObjectKind::plain_view, "");
  return key.starts_with(prefix) ? std::optional(key.substr(prefix.size())) : std::nullopt;
}

}  // namespace

std::string object_key(ObjectKind kind, const std::string& name) {
  return fmt::format("{} {}", object_kinds.at(static_cast<std::size_t>(kind)), name);
}

std::vector<std::string> plain_views_in(const ObjectUses& uses) {
  std::vector<std::string> names;
  for (const auto& [key, meaning] : uses) {
    if (std::optional<std::string> name = plain_view_with_key(key); name && meaning != 0) names.push_back(*name);
  }
  return names;
}

std::optional<std::string> find_changed_use(const Snapshot& snapshot, const ObjectUses& uses) {
  for (const auto& [key, meaning] : uses) {
    const ObjectPtr object = find_record(snapshot.records.objects, key);
    if ((object ? object->meaning : 0) != meaning) return fmt::format("the {} changed", key);
    const std::optional<std::string> name = plain_view_with_key(key);
    if (name && snapshot.find(*name) != nullptr) return *name + " is new";
  }
  return std::nullopt;
}

}  // namespace lakelet
