#include "table/constraints/declared_indexes.h"

#include "base/add_once.h"
#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "table/key_index.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

FieldIds entry_fields(const Schema& schema, FieldIds key) {
  std::ranges::copy(schema.unique_key(), std::back_inserter(key));
  return key;
}

class EntrySorter {
 public:
  EntrySorter(Workspace& workspace, const Schema& schema, const FieldIds& key)
      : fields(schema.select(index_fields(key, schema.unique_key()))),
        sorter(workspace, MergeRule::sum),
        columns_(positions_of(entry_fields(schema, key), fields)),
        key_size_(static_cast<unsigned>(key.size())),
        ends_in_id_(schema.unique_key().empty()) {}

  /// Encodes rows that have `fields` and then their ids. Each thread needs `entries` of its own.
  template <class Entries>
  void add(DataChunk& rows, Weight weight, Entries& entries) {
    add_weighted(rows, [weight](idx_t /*row*/) { return weight; }, entries);
  }

  template <class WeightOf, class Entries>
  void add_weighted(DataChunk& rows, WeightOf weight_of, Entries& entries) {
    const RowEncoder encoder(rows, columns_, Equality::sql);
    const RowId* ids = ends_in_id_ ? row_ids_of(rows) : nullptr;
    ByteBuffer entry;
    for (idx_t row = 0; row < rows.size(); ++row) {
      if (encoder.column(0).is_null(row)) continue;
      entry.clear();
      encoder.encode(row, entry);
      if (ends_in_id_) entry.append_big_endian(ids[row]);
      entries.add({entry.view(), {}, weight_of(row)});
    }
    rows_read_ += rows.size();
  }

  IndexEntries finish() {
    return {sorter.write_run(ends_in_id_ ? KeyEnding::row_id : KeyEnding::plain, key_size_), rows_read_};
  }

  Fields fields;
  Sorter sorter;

 private:
  std::vector<idx_t> columns_;
  unsigned key_size_;
  bool ends_in_id_;
  std::atomic<std::uint64_t> rows_read_ = 0;
};

bool has_null_value(ByteView values) {
  for (; !values.empty(); values.remove_prefix(leading_values(values, 1).size())) {
    if (static_cast<std::uint8_t>(values[0]) == value_tag::null) return true;
  }
  return false;
}

[[noreturn]] void throw_duplicate_values(const std::string& values, const std::string& table_name,
                                         const IndexDefinition& index, bool is_new) {
  throw ConstraintError(
      fmt::format("duplicate key {} in {}, {}", values, table_name,
                  index.name.empty() ? "against a UNIQUE constraint" : "against the unique index " + index.name),
      is_new ? "remove the duplicates first, or index more columns"
             : "leave out one of the rows, or update the one that is there, as with ON CONFLICT");
}

}  // namespace

FieldIds index_fields(const FieldIds& key, const FieldIds& pk) {
  FieldIds ids;
  for (const FieldIds& part : {key, pk}) {
    for (const FieldId id : part) add_once(id, ids);
  }
  return ids;
}

IndexEntries index_entries(Workspace& workspace, const TableVersion& table, const FieldIds& key) {
  EntrySorter entries(workspace, *table.schema, key);
  TableScan scan(workspace, table.fragments, table.edits, {.fields = entries.fields});
  if (table.row_count < 2 * workspace.tuning.row_group_rows || workspace.threads.count() == 1) {
    scan.for_each([&](DataChunk& rows) { entries.add(rows, 1, entries.sorter); });
    return entries.finish();
  }
  workspace.threads.for_each(workspace.threads.count(), workspace.cancellation, [&](std::size_t /*number*/) {
    Sorter::Lane lane(entries.sorter);
    scan.for_each([&](DataChunk& rows) { entries.add(rows, 1, lane); });
    lane.flush();
  });
  return entries.finish();
}

IndexEntries index_entries(Workspace& workspace, const TableHistory& history, const FieldIds& key) {
  EntrySorter entries(workspace, *history.later->schema, key);
  read_touched_rows(workspace, history, entries.fields,
                    [&](DataChunk& rows, Weight weight) { entries.add(rows, weight, entries.sorter); });
  return entries.finish();
}

IndexEntries index_entries(Workspace& workspace, const Schema& schema, const FieldIds& key, const ChangeReader& read) {
  EntrySorter entries(workspace, schema, key);
  read([&](DataChunk& rows, const Weight* weights) {
    entries.add_weighted(rows, [weights](idx_t row) { return weights[row]; }, entries.sorter);
  });
  return entries.finish();
}

void index_change(Workspace& workspace, const std::string& name, const TablePtr& table, Change& change) {
  change.indexes.clear();
  const SchemaPtr& schema = change.schema ? change.schema : (change.replacement ? change.replacement : table)->schema;
  if (schema->indexes.empty()) return;
  const auto later = std::make_shared<TableVersion>(*table);
  apply_change(change, *later);
  const TableHistory history{{std::make_shared<const Change>(change)}, [&] { return table; }, later};
  for (const IndexDefinition& index : schema->indexes) {
    const FieldIds& key = index.fields;
    if (!schema->needs_runs(index) || change.indexes.contains(key)) continue;
    if (!later->indexes.contains(key)) {
      change.indexes[key] = index_entries(workspace, *later, key).run;
    } else if (!change.replacement && affects_fields(change, index_fields(key, schema->unique_key()))) {
      if (RunPtr run = index_entries(workspace, history, key).run) change.indexes[key] = std::move(run);
    }
  }
  apply_change({.indexes = change.indexes}, *later);

  for (const IndexDefinition& index : schema->indexes) {
    if (!index.is_unique || !schema->needs_runs(index)) continue;
    // A new rule may find its runs there already, from an index on the same fields that is not unique.
    const bool is_new = !table->schema->is_unique(index.fields);
    const Index added = is_new ? later->indexes.at(index.fields) : runs_for_index(change, index.fields);
    for (const RunPtr& run : added) {
      if (const std::optional<std::string> values = find_duplicate_values(workspace, *later, index.fields, run))
        throw_duplicate_values(*values, name, index, is_new);
    }
  }
}

std::optional<std::string> find_duplicate_values(Workspace& workspace, const TableVersion& table, const FieldIds& key,
                                                 const RunPtr& added) {
  const auto values_of = [&](ByteView entry) {
    const ByteView values = leading_values(entry, key.size());
    return has_null_value(values) ? std::nullopt : std::optional(values);
  };
  const std::optional<Bytes> values =
      added ? find_repeated_key(workspace, table.indexes.at(key), added, values_of) : std::nullopt;
  return values ? std::optional(describe_key({table.schema->fields, KeyKind::primary, key}, *values)) : std::nullopt;
}

}  // namespace lakelet
