#include "steps/retention.h"

#include <charconv>
#include <cstdlib>
#include <duckdb/planner/filter/constant_filter.hpp>

#include "table/commit_compaction.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// Returns the oldest of the table's newest `runs` stamps, or nothing if it has no older one.
std::optional<std::int64_t> oldest_kept_stamp(Workspace& workspace, const TableVersion& table, const Field& freshness,
                                              std::uint64_t runs) {
  std::set<std::int64_t> stamps;
  for (const FragmentPtr& fragment : table.fragments) {
    const auto bounds = fragment->statistics.find(freshness.id);
    const bool has_one_stamp =
        bounds != fragment->statistics.end() && bounds->second.nulls == 0 && bounds->second.min == bounds->second.max;
    TableScan scan(workspace, {fragment}, table.edits, {.fields = {freshness}});
    bool is_done = false;
    for (auto part = scan.next_part(); part && !is_done; part = scan.next_part()) {
      for (DataChunk* rows = part->next(); rows != nullptr && !is_done; rows = part->next()) {
        const auto* values = flat_values<std::int64_t>(rows->data[0], rows->size());
        for (idx_t row = 0; row < rows->size(); ++row) {
          if (!FlatVector::IsNull(rows->data[0], row)) stamps.insert(stamps.end(), values[row]);
        }
        is_done = has_one_stamp;
      }
    }
  }
  if (stamps.size() <= runs) return std::nullopt;
  return *std::prev(stamps.end(), static_cast<std::ptrdiff_t>(runs));
}

}  // namespace

void check_retention(const std::string& name, const Retention& retention) {
  if (retention.time && retention.time->count() < 0) {
    throw DeltaError(fmt::format("retain_t of {} is negative", name), "give how long to keep, or leave it out");
  }
  if (retention.runs == 0U) {
    throw DeltaError(fmt::format("retain_n of {} is 0", name), "give 1 or more runs, or leave it out");
  }
}

void drop_old_rows(Session& session, const std::string& name, Timestamp f, const Retention& retention) {
  Workspace& workspace = session.workspace();
  const TablePtr table = session.snapshot().at(name).table;
  const Field& freshness = *table->schema->find(std::string(freshness_column));
  std::optional<std::int64_t> cutoff;
  if (retention.runs) cutoff = oldest_kept_stamp(workspace, *table, freshness, *retention.runs);
  if (retention.time) cutoff = std::max(cutoff, std::optional((f - *retention.time).time_since_epoch().count()));
  if (!cutoff) return;

  ChangeWriter writer(workspace, session.transaction().write_target(name));
  const duckdb::ConstantFilter is_old(ExpressionType::COMPARE_LESSTHAN,
                                      duckdb::Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(*cutoff)));
  scan_table(workspace, *table, {.fields = {freshness}, .filters = {{0, &is_old}}},
             [&](DataChunk& rows) { writer.erase(row_ids_of(rows), rows.size()); });
  Change change = writer.finish();
  change.is_retention = true;
  session.writable_transaction().add_change(name, std::move(change));
}

bool is_trimmed(const Changes& changes) {
  std::set<Timestamp> runs;
  return std::ranges::any_of(changes, [&](const ChangePtr& change) {
    const std::optional<RunMark>& mark = change->mark;
    if (!mark) return false;
    runs.insert(mark->f);
    return (mark->retained_runs && runs.size() > *mark->retained_runs) ||
           (mark->retained_from && *runs.begin() < *mark->retained_from);
  });
}

std::uint64_t compact_threshold(const std::optional<std::uint64_t>& given) {
  if (given) return *given;
  const char* variable = std::getenv("LAKELET_COMPACT_THRESHOLD");
  const std::string_view text = variable != nullptr ? variable : "";
  if (text.empty()) return 256 << 20;
  std::uint64_t bytes = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), bytes);
  if (problem == std::errc() && end == text.end()) return bytes;
  throw InvalidInputError(fmt::format("LAKELET_COMPACT_THRESHOLD is {:?}", text), "set it to a number of bytes");
}

std::uint64_t uncompacted_bytes(const TableVersion& table, const Tuning& tuning) {
  std::uint64_t bytes = 0;
  for (const RunPtr& run : table.edits) bytes += run->size_bytes();
  // A write sorts its new rows by key, so without another order a large fragment is as good as compacted.
  const bool is_by_key = table.schema->layout.cluster_by.empty();
  for (const FragmentPtr& fragment : table.fragments) {
    if (!fragment->clustered && !(is_by_key && is_large(*fragment, tuning))) bytes += fragment->file.data.size_bytes;
  }
  return bytes;
}

}  // namespace lakelet
