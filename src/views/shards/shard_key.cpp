#include "views/shards/shard_key.h"

#include "base/limits.h"
#include "lakelet/suggestion.h"

namespace lakelet {
namespace {

void add_column(const Snapshot& snapshot, const std::vector<ViewInput>& inputs, const std::string& name,
                ShardKey& key) {
  std::vector<std::string> known;
  bool is_found = false;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    const Schema& schema = *snapshot.at(inputs[input].name).table->schema;
    for (const Field& field : schema.visible_fields()) known.push_back(field.name);
    const Field* field = schema.find(name);
    if (const auto rest = column_after(inputs[input].name, name); field == nullptr && rest) field = schema.find(*rest);
    if (field == nullptr) continue;
    is_found = true;
    if (!contains(ids_of(key[input]), field->id)) key[input].push_back(*field);
  }
  if (is_found) return;
  throw InvalidInputError(
      fmt::format("{} is not a column of a table whose changes the view reads", name),
      suggest(name.substr(name.rfind('.') + 1), known, "write column or table.column, without the query's aliases"));
}

ShardKey resolve_shard_key(const Snapshot& snapshot, const Sharding& sharding, const std::vector<ViewInput>& inputs) {
  if (sharding.key.empty()) throw InvalidInputError("it names no column", "give the column to split the view by");
  if (sharding.shards == 0) throw InvalidInputError("shards is 0", "give 1 or more");
  if (sharding.shards > limit::shards) {
    throw LimitError(fmt::format("shards is {}, and may be {}", sharding.shards, limit::shards), "give fewer");
  }
  ShardKey key;
  for (const std::string& name : sharding.key) add_column(snapshot, inputs, name, key);
  // A table that has only some of the columns does not have the key.
  std::size_t columns = 0;
  for (const auto& [input, fields] : key) columns = std::max(columns, fields.size());
  for (const auto& [input, fields] : key) {
    const std::string& table = inputs[input].name;
    const auto names_it = [&](const std::string& name) { return column_after(table, name).has_value(); };
    if (fields.size() == columns || std::ranges::none_of(sharding.key, names_it)) continue;
    throw InvalidInputError(
        fmt::format("it names {} columns of one table, and {} of {}", columns, fields.size(), table),
        "name the same number of columns for each table, in the same order");
  }
  std::erase_if(key, [&](const auto& entry) { return entry.second.size() < columns; });
  return key;
}

}  // namespace

ShardKey find_shard_key(const Snapshot& snapshot, const ViewSpecification& view, const std::vector<ViewInput>& inputs) {
  if (!view.settings.shard_by) return {};
  if (view.settings.arrives_within) {
    throw UnsupportedError(view.sql().origin + " has both shard_by and arrives_within, which do not go together",
                           "leave one out");
  }
  return with_error_location(view.sql().origin + ": shard_by",
                             [&] { return resolve_shard_key(snapshot, *view.settings.shard_by, inputs); });
}

}  // namespace lakelet
