#include "table/table_scan.h"

#include <duckdb/planner/filter/conjunction_filter.hpp>

#include "base/concurrency/cancellable_lock.h"
#include "columnar/row_decoder.h"
#include "index/probes.h"
#include "store/prefetch.h"
#include "table/fragment_file.h"

namespace lakelet {
namespace {

/// Whether evaluating the filter can throw. Only an arbitrary expression can, such as a cast.
bool can_fail(const duckdb::TableFilter& filter) {
  using Kind = duckdb::TableFilterType;
  if (filter.filter_type != Kind::CONJUNCTION_AND && filter.filter_type != Kind::CONJUNCTION_OR) {
    return filter.filter_type == Kind::EXPRESSION_FILTER;
  }
  return std::ranges::any_of(static_cast<const duckdb::ConjunctionFilter&>(filter).child_filters,
                             [](const auto& child) { return can_fail(*child); });
}

bool may_hold_match(const Fragment& fragment, const Field& field, const duckdb::TableFilter& filter) {
  if (const auto value = fragment.partition.find(field.id); value != fragment.partition.end()) {
    if (!value_may_pass(filter, decode_value(value->second, field.type))) return false;
  }
  const auto& statistics = fragment.file_with(field.id).statistics;
  const auto bounds = statistics.find(field.id);
  return bounds == statistics.end() || bounds->second.may_pass(filter, field.type);
}

bool needs_row_ids(const ScanRequest& request, const EditIndex& edits, const Fragment& fragment) {
  return request.only != nullptr || (!fragment.ids_ascend && !edits.runs.empty());
}

}  // namespace

TableScan::TableScan(Workspace& workspace, Fragments fragments, Index edits, ScanRequest request)
    : workspace_(workspace),
      fragments_(std::move(fragments)),
      edits_(workspace, std::move(edits), request.only, request.are_live),
      request_(std::move(request)) {}

bool TableScan::may_match(const Fragment& fragment) {
  if (request_.only != nullptr && !request_.only->intersects(fragment.first_row_id, fragment.last_row_id)) return false;
  return std::ranges::all_of(request_.filters, [&](const auto& column_filter) {
    const auto& [column, filter] = column_filter;
    if (column == request_.fields.size() || may_hold_match(fragment, request_.fields[column], *filter)) return true;
    // A patch may have moved a value out of the bounds.
    const FieldId field = request_.fields[column].id;
    if (!edits_.may_touch(field, {fragment.first_row_id, fragment.last_row_id})) return false;
    const auto listed = listed_row_ids(workspace_, fragment);
    return !listed || edits_.may_touch(field, {.scattered = &listed->all});
  });
}

std::shared_ptr<const ListedRowIds> TableScan::needed_row_ids(const Fragment& fragment) {
  return needs_row_ids(request_, edits_, fragment) ? listed_row_ids(workspace_, fragment) : nullptr;
}

// Each step needs the bytes of the one before, and fetches its own for all the fragments at once.
void TableScan::queue_next_fragments() {
  constexpr std::size_t remote_fragments = 32;
  Prefetch prefetch(workspace_.staging);
  if (next_fragment_ == 0) announce_tops(edits_.runs, prefetch);
  std::vector<std::pair<const Fragment*, std::shared_ptr<const ListedRowIds>>> taken;
  while (next_fragment_ != fragments_.size() && taken.size() < (prefetch.is_useful() ? remote_fragments : 1)) {
    const Fragment& fragment = *fragments_[next_fragment_++];
    if (!may_match(fragment)) continue;
    taken.emplace_back(&fragment, nullptr);
    if (!fragment.row_id_sets || !needs_row_ids(request_, edits_, fragment)) {
      announce_opening(workspace_, fragment, prefetch);
    } else {
      prefetch.add(fragment.row_id_sets->extent);
    }
  }
  prefetch.run();

  for (auto& [fragment, listed] : taken) {
    listed = needed_row_ids(*fragment);
    if (listed && request_.only != nullptr && !request_.only->intersects(listed->all)) {
      fragment = nullptr;
    } else if (listed) {
      announce_opening(workspace_, *fragment, prefetch);
    }
  }
  prefetch.run();

  for (const auto& [fragment, listed] : taken) {
    if (fragment != nullptr) queue_parts(*fragment, listed);
  }
  if (!prefetch.is_useful() || request_.only == nullptr) return;
  for (const std::unique_ptr<Part>& part : queued_) part->announce(prefetch);
  prefetch.run();
}

void TableScan::queue_parts(const Fragment& fragment, const std::shared_ptr<const ListedRowIds>& listed) {
  const std::shared_ptr<const ColumnFile> file = open_fragment(workspace_, fragment);
  const std::vector<std::uint64_t>& starts = file->row_group_starts();
  for (std::size_t row_group = 0; row_group + 1 < starts.size(); ++row_group) {
    if (starts[row_group] == starts[row_group + 1]) continue;
    RowSpan span{fragment.first_row_id, fragment.last_row_id};
    if (listed) {
      const RowIdSet& ids = listed->by_row_group.at(row_group);
      if (request_.only != nullptr && !request_.only->intersects(ids)) continue;
      span = {ids.least(), ids.greatest(), fragment.ids_ascend ? nullptr : &ids};
    } else if (!fragment.row_id_base) {
      span = {span.first + starts[row_group], span.first + starts[row_group + 1] - 1};
      if (request_.only != nullptr && !request_.only->intersects(span.first, span.last)) continue;
    }
    Part& part = *queued_.emplace_back(std::make_unique<Part>(*this, fragment, parts_++, span));
    part.listed_ = listed;
    part.file_ = file;
    part.row_group_ = row_group;
  }
}

std::unique_ptr<TableScan::Part> TableScan::next_part() {
  const CancellableLock lock(mutex_);
  while (queued_.empty()) {
    if (next_fragment_ == fragments_.size()) return nullptr;
    queue_next_fragments();
  }
  std::unique_ptr<Part> part = std::move(queued_.front());
  queued_.pop_front();
  return part;
}

void TableScan::stop() {
  const std::scoped_lock lock(mutex_);
  queued_.clear();
  next_fragment_ = fragments_.size();
}

bool TableScan::is_sparse() const {
  constexpr std::uint64_t most_rows = 65'536;
  const std::uint64_t rows = request_.only != nullptr ? request_.only->size() : 0;
  // Each column of each row costs a read, as a probe of an index does.
  const std::uint64_t values = rows * std::max<std::size_t>(request_.fields.size(), 1);
  return values >= workspace_.tuning.parallel_entries && rows <= most_rows;
}

void TableScan::gather(const std::function<void(DataChunk&)>& visit) {
  std::vector<std::unique_ptr<Part>> parts;
  while (std::unique_ptr<Part> part = next_part()) parts.push_back(std::move(part));
  const std::size_t shares = std::min(parts.size(), 2 * workspace_.threads.count());
  std::vector<std::optional<ColumnDataCollection>> found(shares);
  workspace_.threads.for_each(shares, workspace_.cancellation, [&](std::size_t share) {
    ColumnDataCollection& rows = found[share].emplace(workspace_.context, types_of(with_row_id(request_.fields)));
    duckdb::ColumnDataAppendState appending;
    rows.InitializeAppend(appending);
    for (std::size_t i = parts.size() * share / shares; i < parts.size() * (share + 1) / shares; ++i) {
      const std::unique_ptr<Part> part = std::move(parts[i]);
      while (DataChunk* chunk = part->next()) rows.Append(appending, *chunk);
    }
  });
  for (std::optional<ColumnDataCollection>& rows : found) {
    for (DataChunk& chunk : rows->Chunks()) {
      BorrowedChunk borrowed(chunk, chunk.ColumnCount());
      if (chunk.size() != 0) visit(borrowed);
    }
  }
}

void TableScan::for_each(const std::function<void(DataChunk&)>& visit) {
  if (is_sparse()) {
    gather(visit);
    return;
  }
  while (const std::unique_ptr<Part> part = next_part()) {
    while (DataChunk* rows = part->next()) visit(*rows);
  }
}

TableScan::Part::Part(TableScan& scan, const Fragment& fragment, std::size_t number, RowSpan rows)
    : scan_(scan), fragment_(fragment), number_(number), span_(rows) {}

Fields TableScan::Part::stored_fields() const {
  return fragment_.row_id_base ? with_row_id(scan_.request_.fields) : scan_.request_.fields;
}

void TableScan::Part::announce(Prefetch& prefetch) const {
  // The places of rows whose ids do not ascend are known only once the ids have been read.
  if (fragment_.format != FragmentFormat::parquet || span_.scattered != nullptr) return;
  if (const auto places = places_of_wanted()) file_->announce_pick(row_group_, stored_fields(), *places, prefetch);
}

void TableScan::Part::open() {
  const Fields& fields = scan_.request_.fields;
  overlay_.emplace(scan_.edits_, fields, span_);
  if (scan_.request_.only != nullptr && span_.scattered != nullptr) {
    wanted_.emplace(*scan_.request_.only & *span_.scattered);
  }
  // A filter that can fail must not see deleted rows, and none may see a value that has been patched. The overlay
  // knows nothing of the rows outside `only`.
  ColumnFilters early;
  ColumnFilters late;
  for (const auto& [column, filter] : scan_.request_.filters) {
    const bool waits = column == fields.size() || overlay_->patches(column) ||
                       ((overlay_->deletes() || scan_.request_.only != nullptr) && can_fail(*filter));
    (waits ? late : early).emplace(column, filter);
  }
  const Fields stored = stored_fields();
  if (scan_.request_.only != nullptr) reader_ = pick_rows(stored);
  is_picked_ = reader_ != nullptr;
  if (!reader_) reader_ = file_->read(row_group_, stored, early);
  late.merge(early);
  if (!late.empty()) filter_.emplace(scan_.workspace_.context, late, with_row_id(fields));
}

std::unique_ptr<RowGroupReader> TableScan::Part::pick_rows(const Fields& fields) {
  if (fragment_.format != FragmentFormat::parquet) return nullptr;
  const std::optional<std::vector<std::uint64_t>> places = places_of_wanted();
  return places ? file_->pick(row_group_, fields, *places) : nullptr;
}

// The wanted rows' positions in the row group, or nothing if they are so many that a scan is faster.
std::optional<std::vector<std::uint64_t>> TableScan::Part::places_of_wanted() const {
  const std::uint64_t start = file_->row_group_starts()[row_group_];
  const std::uint64_t most = (file_->row_group_starts()[row_group_ + 1] - start) / 8 + 64;
  const RowIdSet& only = *scan_.request_.only;
  std::vector<std::uint64_t> places;
  if (!fragment_.row_id_base) {
    if (only.count(span_.first, span_.last) > most) return std::nullopt;
    only.for_each(span_.first, span_.last, [&](RowId id) { places.push_back(id - span_.first); });
  } else if (wanted_) {
    if (wanted_->ids().size() > most) return std::nullopt;
    ColumnFilters none;
    const std::unique_ptr<RowGroupReader> reader = file_->read(row_group_, {row_id_field()}, none);
    for (std::uint64_t place = 0; DataChunk* rows = reader->next();) {
      for (const RowId id : std::span(flat_values<RowId>(rows->data[0], rows->size()), rows->size())) {
        if (wanted_->find(id)) places.push_back(place);
        ++place;
      }
    }
  } else {
    if (!listed_) return std::nullopt;
    const RowIdSet& stored = listed_->by_row_group[row_group_];
    const RowIdSet wanted = only & stored;
    if (wanted.size() > most) return std::nullopt;
    wanted.for_each(span_.first, span_.last, [&](RowId id) { places.push_back(stored.rank(id) - 1); });
  }
  return places;
}

DataChunk* TableScan::Part::next() {
  if (!reader_) open();
  while (DataChunk* stored = reader_->next()) {
    scan_.workspace_.cancellation.check();
    if (stored->size() == 0) continue;
    attach_row_ids(*stored);
    select_by_row_id();
    overlay_->apply(rows_);
    if (filter_) filter_->apply(rows_);
    if (rows_.size() != 0) return &rows_;
  }
  return nullptr;
}

// After the fields come the stored ids, if there are any, and then the positions.
void TableScan::Part::attach_row_ids(DataChunk& stored) {
  const idx_t field_count = scan_.request_.fields.size();
  const idx_t count = stored.size();
  const auto* source = flat_values<RowId>(stored.data[field_count], count);
  auto* ids = FlatVector::GetData<RowId>(row_ids_);
  if (const std::optional<RowId> base = fragment_.row_id_base) {
    std::transform(source, source + count, ids, [base = *base](RowId id) { return resolve_row_id(id, base); });
  } else {
    std::transform(source, source + count, ids, [first = fragment_.first_row_id](RowId at) { return first + at; });
  }
  rows_.data.clear();
  const FieldId position_id = position_field().id;
  for (idx_t i = 0; i < field_count; ++i) {
    rows_.data.emplace_back(scan_.request_.fields[i].id == position_id ? stored.data.back() : stored.data[i]);
  }
  rows_.data.emplace_back(row_ids_);
  rows_.SetCardinality(count);
}

void TableScan::Part::select_by_row_id() {
  const RowIdSet* only = is_picked_ ? nullptr : scan_.request_.only;
  const RowIdSet* except = scan_.request_.except;
  if (except != nullptr && !except->intersects(span_.first, span_.last)) except = nullptr;
  if (only == nullptr && except == nullptr) return;
  const RowId* ids = row_ids_of(rows_);
  SelectionVector kept(rows_.size());
  idx_t count = 0;
  if (only != nullptr && !wanted_) {
    // The wanted ids are few beside the rows, so they are the ones to walk.
    const RowId* end = ids + rows_.size();
    const RowId* at = ids;
    only->for_each(*ids, end[-1], [&](RowId wanted) {
      at = std::lower_bound(at, end, wanted);
      if (*at == wanted && (except == nullptr || !except->contains(wanted))) kept.set_index(count++, at - ids);
    });
  } else {
    for (idx_t row = 0; row < rows_.size(); ++row) {
      if ((only == nullptr || wanted_->find(ids[row])) && (except == nullptr || !except->contains(ids[row])))
        kept.set_index(count++, row);
    }
  }
  if (count != rows_.size()) rows_.Slice(kept, count);
}

void scan_table(Workspace& workspace, const TableVersion& table, ScanRequest request,
                const std::function<void(DataChunk&)>& visit) {
  TableScan(workspace, table.fragments, table.edits, std::move(request)).for_each(visit);
}

}  // namespace lakelet
