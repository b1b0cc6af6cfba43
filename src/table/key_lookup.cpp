#include "table/key_lookup.h"

#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/filter/in_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>

#include "columnar/row_encoder.h"
#include "index/probes.h"

namespace lakelet {
namespace {

using Keys = std::vector<Bytes>;

std::optional<Keys> encode_keys(std::span<const duckdb::Value> values, const LogicalType& type) {
  Vector column(type, values.size());
  for (idx_t row = 0; row < values.size(); ++row) {
    if (values[row].type() != type) return std::nullopt;
    column.SetValue(row, values[row]);
  }
  const ValueEncoder encoder(column, values.size(), Equality::sql);
  Keys keys;
  ByteBuffer key;
  for (idx_t row = 0; row < values.size(); ++row) {
    key.clear();
    encoder.encode(row, key);
    keys.emplace_back(key.view());
  }
  return keys;
}

/// All the values that can pass, if the filter lists them.
std::optional<Keys> values_of(const duckdb::TableFilter& filter, const LogicalType& type) {
  std::optional<Keys> keys;
  switch (filter.filter_type) {
    case duckdb::TableFilterType::CONSTANT_COMPARISON: {
      const auto& comparison = filter.Cast<duckdb::ConstantFilter>();
      const bool is_equality = comparison.comparison_type == ExpressionType::COMPARE_EQUAL;
      return is_equality ? encode_keys({&comparison.constant, 1}, type) : std::nullopt;
    }
    case duckdb::TableFilterType::IN_FILTER:
      return encode_keys(filter.Cast<duckdb::InFilter>().values, type);
    case duckdb::TableFilterType::OPTIONAL_FILTER: {
      const auto& hint = static_cast<const duckdb::OptionalFilter&>(filter).child_filter;
      return hint ? values_of(*hint, type) : std::nullopt;
    }
    case duckdb::TableFilterType::CONJUNCTION_AND:
      for (const auto& child : filter.Cast<duckdb::ConjunctionAndFilter>().child_filters) {
        std::optional<Keys> listed = values_of(*child, type);
        if (listed && (!keys || listed->size() < keys->size())) keys = std::move(listed);
      }
      return keys;
    case duckdb::TableFilterType::CONJUNCTION_OR:
      keys.emplace();
      for (const auto& child : filter.Cast<duckdb::ConjunctionOrFilter>().child_filters) {
        const std::optional<Keys> listed = values_of(*child, type);
        if (!listed) return std::nullopt;
        keys->insert(keys->end(), listed->begin(), listed->end());
      }
      return keys;
    default:
      return std::nullopt;
  }
}

/// The values that the filters allow for the first columns of an index.
struct Lookup {
  const Index* index = nullptr;
  /// The number of the index's columns, and how many of them each prefix has.
  std::size_t key_size = 0;
  std::size_t columns = 0;
  bool is_unique = false;
  Keys prefixes = Keys(1);

  /// Ranks it by how few rows it is likely to find.
  std::pair<bool, std::size_t> precision() const { return {is_unique && columns == key_size, columns}; }
};

/// The combinations of the values of as many of the key's first columns as leave at most `most`, once each and in
/// order.
Lookup lookup_in(const Index& index, const FieldIds& key, const ScanRequest& request, std::uint64_t most) {
  Lookup lookup{&index, key.size()};
  for (const FieldId id : key) {
    const auto field = std::ranges::find(request.fields, id, &Field::id);
    if (field == request.fields.end() || field->type.IsNested()) break;
    const auto filter = request.filters.find(static_cast<idx_t>(field - request.fields.begin()));
    std::optional<Keys> values =
        filter == request.filters.end() ? std::nullopt : values_of(*filter->second, field->type);
    const std::size_t starts = lookup.prefixes.size();
    // Beyond a few, trying every combination costs more than passing over the rows that do not match.
    if (!values || values->size() * starts > (lookup.columns != 0 ? std::max<std::size_t>(starts, 256) : most)) break;
    std::ranges::sort(*values);
    values->erase(std::unique(values->begin(), values->end()), values->end());
    for (const Bytes& start : std::exchange(lookup.prefixes, {})) {
      for (const Bytes& value : *values) lookup.prefixes.push_back(start + value);
    }
    ++lookup.columns;
  }
  return lookup;
}

/// Returns what `take` makes of each entry under the prefixes, or nothing if there are over `most`.
template <class Take>
std::optional<Keys> entries_under(Workspace& workspace, const Index& index, const Keys& prefixes, ProbeKind kind,
                                  std::uint64_t most, Take take) {
  Probes probes(workspace, kind);
  for (const Bytes& prefix : prefixes) probes.add(prefix);
  probes.announce(index);
  const std::size_t shares =
      std::clamp<std::size_t>(prefixes.size() / workspace.tuning.parallel_entries, 1, workspace.threads.count());
  std::vector<Keys> found(shares);
  workspace.threads.for_each(shares, workspace.cancellation, [&](std::size_t share) {
    IndexCursor entries(workspace, index, MergeRule::sum);
    for (std::size_t i = prefixes.size() * share / shares; i < prefixes.size() * (share + 1) / shares; ++i) {
      for (entries.scan_key(prefixes[i], kind); entries.valid(); entries.next()) {
        found[share].emplace_back(take(entries.entry().key));
        if (found[share].size() > most) return;
      }
    }
  });
  Keys all;
  for (Keys& share : found) {
    if (share.size() > most) return std::nullopt;
    std::ranges::move(share, std::back_inserter(all));
  }
  return all;
}

/// The entries of the key index, or of the lookup's own if the table has no key. Both end in row ids.
std::optional<Keys> found_entries(Workspace& workspace, const TableVersion& table, const Lookup& lookup,
                                  std::uint64_t most) {
  const ProbeKind kind = lookup.columns == lookup.key_size ? ProbeKind::key : ProbeKind::prefix;
  if (lookup.index == &table.keys || table.schema->unique_key().empty())
    return entries_under(workspace, *lookup.index, lookup.prefixes, kind, most, std::identity());
  const auto pk_of = [&](ByteView entry) { return entry.substr(leading_values(entry, lookup.key_size).size()); };
  std::optional<Keys> pks = entries_under(workspace, *lookup.index, lookup.prefixes, kind, most, pk_of);
  if (!pks) return std::nullopt;
  std::ranges::sort(*pks);
  return entries_under(workspace, table.keys, *pks, ProbeKind::key, most, std::identity());
}

}  // namespace

std::optional<Keys> look_up_keys(Workspace& workspace, const TableVersion& table, const ScanRequest& request) {
  constexpr std::uint64_t rows_for_each_key = 8;
  const std::uint64_t lookup_rows = workspace.tuning.lookup_rows;
  const std::uint64_t most_keys = lookup_rows == 0 ? UINT32_MAX : table.row_count / lookup_rows;
  const std::uint64_t most_rows = std::min<std::uint64_t>(most_keys * rows_for_each_key, 1 << 18);
  std::vector<Lookup> choices{lookup_in(table.keys, table.schema->pk, request, most_keys)};
  choices[0].is_unique = table.schema->key_kind == KeyKind::primary;
  for (const auto& [key, index] : table.indexes)
    choices.emplace_back(lookup_in(index, key, request, most_keys)).is_unique = table.schema->is_unique(key);
  std::erase_if(choices, [](const Lookup& lookup) { return lookup.columns == 0; });
  std::ranges::stable_sort(choices, std::greater(), &Lookup::precision);
  for (const Lookup& lookup : choices) {
    std::optional<Keys> found = found_entries(workspace, table, lookup, most_rows);
    if (!found) continue;
    if (!std::ranges::is_sorted(*found, {}, row_id_of)) std::ranges::sort(*found, {}, row_id_of);
    return found;
  }
  return std::nullopt;
}

FoundKeys::FoundKeys(TablePtr table, Keys entries) : table_(std::move(table)), entries_(std::move(entries)) {
  for (const Bytes& entry : entries_) row_ids_.add(row_id_of(entry));
}

bool FoundKeys::cover(const TableVersion& table, const RowIdSet& ids) const {
  return &table == table_.get() && RowsOfKeys::can_give(*table.schema, {}) && (row_ids_ & ids).size() == ids.size();
}

void FoundKeys::add_keys(std::span<const RowId> ids, RowBuffer& keys) const {
  for (const RowId id : ids) keys.add(without_row_id(*std::ranges::lower_bound(entries_, id, {}, row_id_of)));
}

bool RowsOfKeys::can_give(const Schema& schema, const Fields& fields) {
  const auto is_in_key = [&](const Field& field) { return contains(schema.pk, field.id); };
  return schema.key_kind == KeyKind::primary && std::ranges::all_of(fields, is_in_key) &&
         std::ranges::all_of(schema.key_fields(), has_one_equality, &Field::type);
}

RowsOfKeys::RowsOfKeys(Workspace& workspace, const Schema& schema, std::shared_ptr<const FoundKeys> keys,
                       const ScanRequest& request)
    : keys_(std::move(keys)),
      columns_(positions_of(ids_of(request.fields), schema.key_fields())),
      decoded_(types_of(with_row_id(schema.key_fields()))),
      filter_(workspace.context, request.filters, with_row_id(request.fields)) {
  columns_.push_back(schema.pk.size());
}

DataChunk* RowsOfKeys::next() {
  const Keys& entries = keys_->entries();
  ByteBuffer id;
  while (done_ != entries.size()) {
    for (; done_ != entries.size() && !decoded_.full(); ++done_) {
      id.clear();
      encode_unsigned(row_id_of(entries[done_]), id);
      decoded_.add(without_row_id(entries[done_]), id.view());
    }
    filter_.apply(rows_.emplace(decoded_.decode(), columns_));
    if (rows_->size() != 0) return &*rows_;
  }
  return nullptr;
}

}  // namespace lakelet
