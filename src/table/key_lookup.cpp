#include "table/key_lookup.h"

#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/filter/in_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>

#include "columnar/row_encoder.h"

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

/// The combinations of the values of as many of the key's first columns as leave at most `most`, in order.
std::optional<Keys> prefixes_of(const Schema& schema, const ScanRequest& request, std::uint64_t most) {
  std::optional<Keys> prefixes;
  for (const FieldId id : schema.pk) {
    const auto field = std::ranges::find(request.fields, id, &Field::id);
    if (field == request.fields.end() || field->type.IsNested()) break;
    const auto filter = request.filters.find(static_cast<idx_t>(field - request.fields.begin()));
    std::optional<Keys> values =
        filter == request.filters.end() ? std::nullopt : values_of(*filter->second, field->type);
    const Keys starts = prefixes.value_or(Keys(1));
    // Beyond a few, trying every combination costs more than passing over the rows that do not match.
    if (!values || values->size() * starts.size() > (prefixes ? std::max<std::size_t>(starts.size(), 256) : most))
      break;
    std::ranges::sort(*values);
    prefixes.emplace();
    for (const Bytes& start : starts) {
      for (const Bytes& value : *values) prefixes->push_back(start + value);
    }
  }
  return prefixes;
}

}  // namespace

std::optional<RowIdSet> look_up_keys(Workspace& workspace, const TableVersion& table, const ScanRequest& request) {
  constexpr std::uint64_t rows_for_each_key = 8;
  const std::uint64_t lookup_rows = workspace.tuning.lookup_rows;
  const std::uint64_t most_keys = lookup_rows == 0 ? UINT32_MAX : table.row_count / lookup_rows;
  const std::optional<Keys> prefixes = prefixes_of(*table.schema, request, most_keys);
  if (!prefixes) return std::nullopt;

  const std::size_t shares =
      std::clamp<std::size_t>(prefixes->size() / workspace.tuning.parallel_entries, 1, workspace.threads.count());
  const std::uint64_t most_rows = std::min<std::uint64_t>(most_keys * rows_for_each_key, 1 << 18);
  std::vector<std::vector<RowId>> found(shares);
  workspace.threads.for_each(shares, workspace.cancellation, [&](std::size_t share) {
    IndexCursor index(workspace, table.keys, MergeRule::sum);
    for (std::size_t i = prefixes->size() * share / shares; i < prefixes->size() * (share + 1) / shares; ++i) {
      for (index.scan_prefix((*prefixes)[i]); index.valid(); index.next()) {
        found[share].push_back(row_id_of(index.entry().key));
        if (found[share].size() > most_rows) return;
      }
    }
  });
  RowIdSet ids;
  for (const std::vector<RowId>& share : found) {
    if (share.size() > most_rows) return std::nullopt;
    ids.add_all(share);
  }
  return ids;
}

}  // namespace lakelet
