#include "table/table_version.h"

namespace lakelet {
namespace {

void set_schema(const SchemaPtr& schema, TableVersion& table) {
  // Entries end in the primary key, so another one needs other entries.
  if (!table.indexes.empty() && schema->unique_key() != table.schema->unique_key()) table.indexes.clear();
  std::erase_if(table.indexes, [&](const auto& stored) {
    return std::ranges::none_of(schema->indexes, [&](const IndexDefinition& index) {
      return index.fields == stored.first && schema->needs_runs(index);
    });
  });
  table.schema = schema;
}

}  // namespace

std::uint64_t Change::inserted() const { return rows_in(added); }

void apply_change(const Change& change, TableVersion& table) {
  if (change.replacement) {
    TableVersion replaced = std::exchange(table, *change.replacement);
    table.id = std::move(replaced.id);
    table.version = replaced.version;
    table.changed = replaced.changed;
  }
  if (change.schema) set_schema(change.schema, table);
  for (auto at = table.fragments.begin(); !change.added_columns.empty() && at != table.fragments.end(); ++at) {
    const auto columns = change.added_columns.find((*at)->id());
    if (columns == change.added_columns.end()) continue;
    Fragment widened = **at;
    widened.added_columns.push_back(columns->second);
    *at = std::make_shared<const Fragment>(std::move(widened));
  }
  for (const FragmentId& id : change.dropped) {
    std::erase_if(table.fragments, [&](const FragmentPtr& fragment) { return fragment->id() == id; });
  }
  table.fragments.insert(table.fragments.end(), change.added.begin(), change.added.end());
  if (change.edits) table.edits.push_back(change.edits);
  if (change.keys) table.keys.push_back(change.keys);
  for (const auto& [key, run] : change.indexes) {
    Index& index = table.indexes[key];
    if (run) index.push_back(run);
  }
  if (change.mark) table.mark = change.mark;
  table.row_count += change.inserted() - change.deleted;
  table.edited_rows += change.deleted + change.patched;
}

Index runs_for_index(const Change& change, const FieldIds& key) {
  const auto found = change.indexes.find(key);
  return found != change.indexes.end() && found->second ? Index{found->second} : Index();
}

Change renumbered(Change change, std::uint64_t offset) {
  if (offset == 0) return change;
  const auto shift = [&](RowId& id) { id = resolve_row_id(id, first_provisional_row_id + offset); };
  for (FragmentPtr& added : change.added) {
    Fragment fragment = *added;
    shift(fragment.first_row_id);
    shift(fragment.last_row_id);
    added = std::make_shared<const Fragment>(std::move(fragment));
  }
  if (!change.keys) return change;
  Run keys = *change.keys;
  for (Segment& segment : keys.segments) segment.resolve_row_ids(first_provisional_row_id + offset);
  change.keys = std::make_shared<const Run>(std::move(keys));
  return change;
}

Change replacement_by(const TableVersion& earlier, const TableVersion& table) {
  TableVersion replacement = earlier;
  Schema schema = *earlier.schema;
  schema.next_field_id = std::max(schema.next_field_id, table.schema->next_field_id);
  replacement.schema = std::make_shared<const Schema>(std::move(schema));
  return {.replacement = std::make_shared<const TableVersion>(std::move(replacement))};
}

}  // namespace lakelet
