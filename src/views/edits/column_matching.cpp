#include "views/edits/column_matching.h"

#include <cmath>
#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "columnar/type_json.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// An order-free checksum of a bag of values, from which the size of a difference can be estimated too (a strata
/// estimator). Each level takes half as many of the hashes as the one before, and adds them up in buckets.
class BagSketch {
 public:
  void add(duckdb::hash_t hash) {
    // DuckDB's hash of 0 is 0, which no sum would show.
    hash = duckdb::MurmurHash64(hash + 0x9e3779b97f4a7c15);
    sums_[std::min<std::size_t>(std::countr_zero(hash), levels - 1)][hash >> 58] += hash;
  }

  /// About how many distinct values are in the two bags a different number of times. It is 0 only for equal bags.
  double difference(const BagSketch& other) const {
    double values = 0;
    for (std::size_t level = levels; level-- > 0;) {
      double differing = 0;
      for (std::size_t i = 0; i < buckets; ++i) differing += sums_[level][i] != other.sums_[level][i] ? 1 : 0;
      if (differing > buckets * 0.75) return std::ldexp(std::max(values, 1.0), static_cast<int>(level) + 1);
      values -= buckets * std::log1p(-differing / buckets);
    }
    return values;
  }
  double distinct() const { return difference({}); }

 private:
  static constexpr std::size_t levels = 32;
  static constexpr std::size_t buckets = 64;

  std::array<std::array<std::uint64_t, buckets>, levels> sums_{};
};

/// Sketches each of `fields`. With an `anchor`, which is a position among them, a value counts together with the
/// anchor's value in its row.
std::vector<BagSketch> sketch_columns(Workspace& workspace, const TableVersion& table, const Fields& fields,
                                      std::optional<std::size_t> anchor) {
  std::vector<BagSketch> sketches(fields.size());
  const auto hashes_of = [](DataChunk& rows, std::size_t column, Vector& hashes) {
    duckdb::VectorOperations::Hash(rows.data[column], hashes, rows.size());
    return flat_values<duckdb::hash_t>(hashes, rows.size());
  };
  scan_table(workspace, table, {.fields = fields}, [&](DataChunk& rows) {
    Vector anchor_hashes(LogicalType::HASH, rows.size());
    const duckdb::hash_t* anchors = anchor ? hashes_of(rows, *anchor, anchor_hashes) : nullptr;
    for (std::size_t column = 0; column < fields.size(); ++column) {
      Vector hashes(LogicalType::HASH, rows.size());
      const duckdb::hash_t* own = hashes_of(rows, column, hashes);
      for (idx_t row = 0; row < rows.size(); ++row) {
        sketches[column].add(own[row] + (anchors != nullptr ? anchors[row] * 0xd6e8feb86659fd93 : 0));
      }
    }
  });
  return sketches;
}

/// Gives each new column that has just the values of a lost one the id of that one.
void match_renamed(const Schema& old, const std::vector<BagSketch>& before, const std::vector<BagSketch>& after,
                   Schema& schema) {
  for (std::size_t lost = 0; lost < old.fields.size(); ++lost) {
    if (schema.find(old.fields[lost].id) != nullptr) continue;
    for (std::size_t i = 0; i < schema.fields.size(); ++i) {
      Field& field = schema.fields[i];
      if (old.find(field.id) != nullptr || !same_type(field.type, old.fields[lost].type)) continue;
      if (before[lost].difference(after[i]) != 0) continue;
      field.id = old.fields[lost].id;
      break;
    }
  }
}

/// How well a column tells which new row is which old one.
struct AnchorMerit {
  AnchorMerit(const BagSketch& before, const BagSketch& after) {
    const double difference = before.difference(after);
    const double both = before.distinct() + after.distinct();
    is_intact = difference == 0;
    // Below a quarter, the rest may be just the error of the estimates.
    shared_values = difference < both * 0.75 ? (both - difference) / 2 : 0;
  }

  /// A key tends to come first, so a later column must be clearly better.
  bool beats(const AnchorMerit& earlier) const {
    return is_intact != earlier.is_intact ? is_intact : shared_values > 1.5 * earlier.shared_values;
  }

  bool is_intact;
  double shared_values;
};

/// `differences` are those of each column together with the anchor. Rows that came or went count for all columns alike,
/// so a column has changed if its difference is well beyond the anchor's own.
std::vector<FieldIds> group_changed(const Fields& fields, const std::vector<double>& differences, std::size_t anchor) {
  const double greatest = std::ranges::max(differences);
  std::vector<FieldIds> groups(2);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (differences[i] > 2 * differences[anchor]) groups[differences[i] * 8 < greatest ? 0 : 1].push_back(fields[i].id);
  }
  std::erase(groups, FieldIds());
  return groups;
}

}  // namespace

void work_on_both(Workspace& workspace, std::uint64_t rows, const std::function<void()>& on_old,
                  const std::function<void()>& on_fresh) {
  if (rows < workspace.tuning.parallel_entries) {
    on_old();
    return on_fresh();
  }
  workspace.threads.for_each(2, workspace.cancellation, [&](std::size_t side) { side == 0 ? on_old() : on_fresh(); });
}

Schema match_by_name(const Schema& old, Schema wanted) {
  wanted.next_field_id = old.next_field_id;
  for (Field& field : wanted.fields) {
    const Field* namesake = old.find(field.name);
    field.id = namesake != nullptr && same_type(namesake->type, field.type) ? namesake->id : wanted.next_field_id++;
  }
  return wanted;
}

ColumnMatch match_columns(Workspace& workspace, const TableVersion& old, const TableVersion& fresh) {
  ColumnMatch match{match_by_name(*old.schema, *fresh.schema)};
  if (old.row_count == 0 || fresh.row_count == 0) return match;
  std::vector<BagSketch> before;
  std::vector<BagSketch> after;
  const auto sketch = [&](const Fields& of_old, const Fields& of_fresh, std::optional<std::size_t> with) {
    work_on_both(
        workspace, old.row_count, [&] { before = sketch_columns(workspace, old, of_old, with); },
        [&] { after = sketch_columns(workspace, fresh, of_fresh, with); });
  };
  sketch(old.schema->fields, fresh.schema->fields, std::nullopt);
  match_renamed(*old.schema, before, after, match.schema);

  Fields old_fields;
  Fields fresh_fields;
  std::size_t anchor = 0;
  std::optional<AnchorMerit> best;
  for (std::size_t i = 0; i < after.size(); ++i) {
    const Field* field = old.schema->find(match.schema.fields[i].id);
    if (field == nullptr) continue;
    const AnchorMerit merit(before[static_cast<std::size_t>(field - old.schema->fields.data())], after[i]);
    if (!best || merit.beats(*best)) {
      best = merit;
      anchor = old_fields.size();
    }
    old_fields.push_back(*field);
    fresh_fields.push_back(fresh.schema->fields[i]);
  }
  if (old_fields.size() < 2) return match;

  // A column's own sketch would miss values that only moved to other rows, as ranks do when their order is reversed.
  sketch(old_fields, fresh_fields, anchor);
  std::vector<double> differences(before.size());
  std::ranges::transform(before, after, differences.begin(), &BagSketch::difference);
  match.changed = group_changed(old_fields, differences, anchor);
  return match;
}

}  // namespace lakelet
