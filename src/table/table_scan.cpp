#include "table/table_scan.h"

#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>

#include "columnar/packed_file.h"
#include "columnar/parquet_file.h"

namespace lakelet {
namespace {

/// Null if there is nothing that must be applied.
ExpressionPtr conjunction_of(const ColumnFilters& filters, const Fields& fields) {
  ExpressionPtr all;
  for (const auto& [column, filter] : filters) {
    if (filter->filter_type == duckdb::TableFilterType::OPTIONAL_FILTER) continue;
    ExpressionPtr one = filter->ToExpression(duckdb::BoundReferenceExpression(fields[column].type, column));
    all = all ? duckdb::make_uniq<duckdb::BoundConjunctionExpression>(duckdb::ExpressionType::CONJUNCTION_AND,
                                                                      std::move(all), std::move(one))
              : std::move(one);
  }
  return all;
}

/// Only an arbitrary expression can, such as a cast.
bool can_fail(const duckdb::TableFilter& filter) {
  using Kind = duckdb::TableFilterType;
  if (filter.filter_type != Kind::CONJUNCTION_AND && filter.filter_type != Kind::CONJUNCTION_OR) {
    return filter.filter_type == Kind::EXPRESSION_FILTER;
  }
  return std::ranges::any_of(static_cast<const duckdb::ConjunctionFilter&>(filter).child_filters,
                             [](const auto& child) { return can_fail(*child); });
}

}  // namespace

TableScan::TableScan(Workspace& workspace, Fragments fragments, Index edits, ScanRequest request)
    : workspace_(workspace), fragments_(std::move(fragments)), edits_(std::move(edits)), request_(std::move(request)) {}

bool TableScan::may_match(const Fragment& fragment) const {
  if (request_.only != nullptr && !request_.only->intersects(fragment.first_row_id, fragment.last_row_id)) return false;
  return std::ranges::all_of(request_.filters, [&](const auto& column_filter) {
    const auto& [column, filter] = column_filter;
    if (column == request_.fields.size()) return true;
    const Field& field = request_.fields[column];
    const auto statistics = fragment.statistics.find(field.id);
    // A patch may have moved a value out of the bounds.
    return statistics == fragment.statistics.end() || statistics->second.may_pass(*filter, field.type) ||
           FieldEdits(workspace_, edits_).select(field.id, fragment.first_row_id, fragment.last_row_id);
  });
}

std::unique_ptr<TableScan::Part> TableScan::next_part() {
  const std::scoped_lock lock(mutex_);
  while (true) {
    while (!file_ || next_row_group_ + 1 == file_->row_group_starts().size()) {
      file_.reset();
      if (next_fragment_ == fragments_.size()) return nullptr;
      const Fragment& fragment = *fragments_[next_fragment_++];
      if (!may_match(fragment)) continue;
      file_ = fragment.format == FragmentFormat::parquet ? open_parquet(workspace_, fragment.file)
                                                         : open_packed(workspace_, fragment.file, fragment.rows);
      next_row_group_ = 0;
    }
    const Fragment& fragment = *fragments_[next_fragment_ - 1];
    const std::size_t row_group = next_row_group_++;
    const RowId first = fragment.first_row_id + (fragment.row_id_base ? 0 : file_->row_group_starts()[row_group]);
    const RowId last =
        fragment.last_row_id - (fragment.row_id_base ? 0 : fragment.rows - file_->row_group_starts()[row_group + 1]);
    if (request_.only != nullptr && !request_.only->intersects(first, last)) continue;
    auto part = std::make_unique<Part>(*this, fragment, parts_++, first, last);
    part->file_ = file_;
    part->row_group_ = row_group;
    return part;
  }
}

void TableScan::for_each(const std::function<void(DataChunk&)>& visit) {
  while (const std::unique_ptr<Part> part = next_part()) {
    while (DataChunk* rows = part->next()) visit(*rows);
  }
}

TableScan::Part::Part(const TableScan& scan, const Fragment& fragment, std::size_t number, RowId first, RowId last)
    : scan_(scan), fragment_(fragment), number_(number), first_(first), last_(last) {}

void TableScan::Part::open() {
  const Fields& fields = scan_.request_.fields;
  overlay_.emplace(scan_.workspace_, scan_.edits_, fields, first_, last_);
  // A filter that can fail must not see deleted rows, and none may see a value that has been patched.
  ColumnFilters early;
  ColumnFilters late;
  for (const auto& [column, filter] : scan_.request_.filters) {
    const bool waits =
        column == fields.size() || overlay_->patches(column) || (overlay_->deletes() && can_fail(*filter));
    (waits ? late : early).emplace(column, filter);
  }
  reader_ = file_->read(row_group_, fragment_.row_id_base ? with_row_id(fields) : fields, early);
  late.merge(early);
  predicate_ = conjunction_of(late, with_row_id(fields));
  if (predicate_) executor_.emplace(scan_.workspace_.context, *predicate_);
}

DataChunk* TableScan::Part::next() {
  if (!reader_) open();
  while (DataChunk* stored = reader_->next()) {
    scan_.workspace_.cancellation.check();
    if (stored->size() == 0) continue;
    attach_row_ids(*stored);
    select_by_row_id();
    overlay_->apply(rows_);
    if (executor_ && rows_.size() != 0) {
      duckdb::SelectionVector passed(rows_.size());
      const idx_t count = executor_->SelectExpression(rows_, passed);
      if (count != rows_.size()) rows_.Slice(passed, count);
    }
    if (rows_.size() != 0) return &rows_;
  }
  return nullptr;
}

// After the fields come the stored ids, if there are any, or else the positions.
void TableScan::Part::attach_row_ids(DataChunk& stored) {
  const idx_t field_count = scan_.request_.fields.size();
  const idx_t count = stored.size();
  const auto* source = flat_values<RowId>(stored.data[field_count], count);
  auto* ids = duckdb::FlatVector::GetData<RowId>(row_ids_);
  if (const std::optional<RowId> base = fragment_.row_id_base) {
    std::transform(source, source + count, ids, [base = *base](RowId id) { return resolve_row_id(id, base); });
  } else {
    std::transform(source, source + count, ids, [first = fragment_.first_row_id](RowId at) { return first + at; });
  }
  rows_.data.clear();
  for (idx_t i = 0; i < field_count; ++i) rows_.data.emplace_back(stored.data[i]);
  rows_.data.emplace_back(row_ids_);
  rows_.SetCardinality(count);
}

void TableScan::Part::select_by_row_id() {
  const RowIdSet* only = scan_.request_.only;
  const RowIdSet* except = scan_.request_.except;
  if (except != nullptr && !except->intersects(first_, last_)) except = nullptr;
  if (only == nullptr && except == nullptr) return;
  const RowId* ids = row_ids_of(rows_);
  duckdb::SelectionVector kept(rows_.size());
  idx_t count = 0;
  if (only != nullptr) {
    // The wanted ids are few beside the rows, so they are the ones to walk.
    const RowId* end = ids + rows_.size();
    const RowId* at = ids;
    only->for_each(*ids, end[-1], [&](RowId wanted) {
      at = std::lower_bound(at, end, wanted);
      if (*at == wanted && (except == nullptr || !except->contains(wanted))) kept.set_index(count++, at - ids);
    });
  } else {
    for (idx_t row = 0; row < rows_.size(); ++row) {
      if (!except->contains(ids[row])) kept.set_index(count++, row);
    }
  }
  if (count != rows_.size()) rows_.Slice(kept, count);
}

void scan_table(Workspace& workspace, const TableVersion& table, ScanRequest request,
                const std::function<void(DataChunk&)>& visit) {
  TableScan(workspace, table.fragments, table.edits, std::move(request)).for_each(visit);
}

}  // namespace lakelet
