#include "catalog/sql_object.h"

namespace lakelet {
namespace {

constexpr std::array object_kinds{"view", "macro", "table macro", "type", "comment on"};

std::optional<std::string> plain_view_with_key(const std::string& key) {
  static const std::string prefix = relation_key("");
  return key.starts_with(prefix) ? std::optional(key.substr(prefix.size())) : std::nullopt;
}

}  // namespace

std::string object_key(ObjectKind kind, const std::string& name) {
  return fmt::format("{} {}", object_kinds.at(static_cast<std::size_t>(kind)), name);
}

std::pair<ObjectKind, std::string> split_key(const std::string& key) {
  for (std::size_t i = 0; i < object_kinds.size(); ++i) {
    const std::string_view word = object_kinds.at(i);
    if (key.size() > word.size() && key.starts_with(word) && key[word.size()] == ' ')
      return {static_cast<ObjectKind>(i), key.substr(word.size() + 1)};
  }
  throw std::invalid_argument("it has an object of no known kind");
}

void NamedInSql::add(const std::string& key, bool is_qualified) {
  (is_qualified ? qualified : unqualified).insert(key);
  if (auto [kind, name] = split_key(key); kind == ObjectKind::plain_view) relations.insert(std::move(name));
}

bool SqlObject::has_text_of(const SqlObject& other) const {
  return name == other.name && meaning == other.meaning && sql == other.sql && from_project == other.from_project;
}

bool has_key(const Snapshot& snapshot, const std::string& key) {
  if (snapshot.records.objects.contains(key)) return true;
  const std::optional<std::string> name = plain_view_with_key(key);
  return name && snapshot.find(*name) != nullptr;
}

std::string describe_key(const Snapshot& snapshot, const std::string& key) {
  const std::optional<std::string> name = plain_view_with_key(key);
  const Relation* relation = name ? snapshot.find(*name) : nullptr;
  if (relation == nullptr) return "the " + StringUtil::Replace(key, "\t", ".");
  const CheckRole* role = relation->check();
  if (role == nullptr) return fmt::format("the {} {}", relation->kind(), relation->name);
  if (role->is_test()) return "the test " + role->label;
  return fmt::format("the check {} of {}", role->label, role->guards.front());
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
