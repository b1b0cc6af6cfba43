#include "connectors/delta/rewrite.h"

#include <cmath>

#include "lakelet/error.h"

namespace lakelet::delta {
namespace {

/// How many files of one size, or over one key, are merged.
constexpr std::size_t merge_fan_in = 4;

void visit_keys(const FolderPtr& folder, DeltaSchema schema, const FileList& files,
                const std::function<void(ByteView)>& visit) {
  DeltaScan scan(folder, std::move(schema), std::make_shared<const FileParts>(live_rows_of(files)));
  while (DataChunk* rows = scan.next()) {
    RowKeys keys(*rows);
    for (idx_t row = 0; row < rows->size(); ++row) visit(keys.of(row));
  }
}

}  // namespace

RowChecksum row_checksum(const FolderPtr& folder, const DeltaState& state) {
  RowChecksum total;
  visit_keys(folder, {state, folder->address()}, state.file_list(), [&](ByteView key) { total.add(key); });
  return total;
}

TableRewrite::TableRewrite(FolderPtr folder, ClientContext& context, const SinkColumns& columns, NewFiles& written)
    : folder_(std::move(folder)),
      context_(context),
      columns_(columns),
      written_(written),
      sorter_(resources_, MergeRule::sum) {}

void TableRewrite::replace(const FileList& files, const LazyRows& rows) {
  removed = files;
  add_rows(rows, [] { return false; });
  write_sorted();
}

void TableRewrite::change(const DeltaState& state, const LazyRows& inserts, const LazyRows& deletes) {
  schema_.emplace(state, folder_->address());
  for (const auto& [identity, file] : state.files) {
    Piece& piece = pieces_.emplace_back(file, KeyRange::of(*file));
    if (piece.range) piece.fill = std::min(written_.limits().fill(piece.range->rows, piece.range->key_bytes), 1.0);
  }
  std::ranges::stable_sort(pieces_, {}, &Piece::fill);

  read_deletes(deletes);
  apply_deletes();
  // Without change files, the feed takes the added and removed files for the change. That is right for a plain append.
  add_rows(inserts, [&] {
    merge_small();
    return !removed.empty() || deleted.rows != 0;
  });
  if (inserted.rows == 0 && deleted.rows != 0) merge_small();
  written_.end_changes();
  write_sorted();
}

/// `wants_change_files` is asked once, if there are rows.
void TableRewrite::add_rows(const LazyRows& rows, const std::function<bool()>& wants_change_files) {
  SinkRows reader(context_, columns_, rows);
  DataChunk* chunk = reader.next();
  const bool uses_feed = chunk != nullptr && wants_change_files();
  for (; chunk != nullptr; chunk = reader.next()) {
    if (uses_feed) written_.add_changes(*chunk, "insert");
    RowKeys keys(*chunk);
    for (idx_t row = 0; row < chunk->size(); ++row) {
      const ByteView key = keys.of(row);
      inserted.add(key);
      sorter_.add(key, 1);
    }
  }
}

void TableRewrite::read_deletes(const LazyRows& deletes) {
  constexpr std::size_t node_bytes = 80;
  const std::uint64_t most_bytes = std::min<std::uint64_t>(folder_->environment().tuning.sort_bytes, 32 << 20);
  std::size_t held_bytes = 0;
  SinkRows reader(context_, columns_, deletes);
  while (DataChunk* chunk = reader.next()) {
    written_.add_changes(*chunk, "delete");
    RowKeys keys(*chunk);
    for (idx_t row = 0; row < chunk->size(); ++row) {
      const ByteView key = keys.of(row);
      deleted.add(key);
      ++pending_deletes_[Bytes(key)];
      held_bytes += key.size() + node_bytes;
    }
    if (held_bytes < most_bytes) continue;
    // The deletes are too many to hold. They meet their rows in the sort instead, with all files that may have them.
    for (Piece& piece : pieces_) {
      if (may_have_deleted_row(piece)) absorb(piece, sorter_);
    }
    move_deletes_to_sorter();
    held_bytes = 0;
  }
}

void TableRewrite::apply_deletes() {
  std::vector<Piece*> read_in_vain;
  for (Piece& piece : pieces_) {
    if (!may_have_deleted_row(piece)) continue;
    if (!piece.range) {
      // Another tool's file could be of any size and hold any key, so it is read only this once.
      absorb(piece, sorter_);
    } else if (!rewrite_without_deletes(piece) && !piece.is_small()) {
      read_in_vain.push_back(&piece);
    }
  }
  move_deletes_to_sorter();
  merge_overlapping(std::move(read_in_vain));
}

bool TableRewrite::may_have_deleted_row(const Piece& piece) const {
  if (piece.is_removed || pending_deletes_.empty()) return false;
  if (!piece.range) return true;
  const auto first = pending_deletes_.lower_bound(piece.range->low);
  return first != pending_deletes_.end() && piece.range->reaches(first->first);
}

bool TableRewrite::take_delete(ByteView key) {
  const auto found = pending_deletes_.find(key);
  if (found == pending_deletes_.end()) return false;
  if (--found->second == 0) pending_deletes_.erase(found);
  return true;
}

void TableRewrite::move_deletes_to_sorter() {
  for (const auto& [key, copies] : pending_deletes_) sorter_.add(key, -copies);
  pending_deletes_.clear();
}

bool TableRewrite::rewrite_without_deletes(Piece& piece) {
  ByteBuffer kept;
  visit_keys(folder_, *schema_, {piece.file}, [&](ByteView key) {
    if (take_delete(key)) {
      piece.is_removed = true;
    } else {
      kept.append_sized(key);
    }
  });
  if (!piece.is_removed) return false;
  removed.push_back(piece.file);
  // A large file stays by itself, which keeps its range narrow.
  for (const char* at = kept.data(); at != kept.data() + kept.size();) {
    const ByteView key = read_sized(at);
    if (piece.is_small()) {
      sorter_.add(key, 1);
    } else {
      written_.add_row(key);
    }
  }
  written_.end_file();
  return true;
}

void TableRewrite::merge_overlapping(std::vector<Piece*> pieces) {
  std::ranges::sort(pieces, {}, [](const Piece* piece) -> const Bytes& { return piece->range->low; });
  for (auto first = pieces.begin(), end = first; first != pieces.end(); first = end) {
    const auto reaches_next = [&](const Piece* piece) { return piece->range->reaches((*end)->range->low); };
    for (++end; end != pieces.end() && std::any_of(first, end, reaches_next);) ++end;
    if (static_cast<std::size_t>(end - first) < merge_fan_in) continue;
    Sorter sorter(resources_, MergeRule::sum);
    for (Piece* piece : std::span(first, end)) absorb(*piece, sorter);
    write_rows(sorter);
  }
}

void TableRewrite::merge_small() {
  std::map<int, std::vector<Piece*>> by_size;
  for (Piece& piece : pieces_) {
    if (piece.is_removed || !piece.is_small()) continue;
    by_size[static_cast<int>(std::log(std::max(2 * piece.fill, 1e-9)) / std::log(merge_fan_in))].push_back(&piece);
  }
  for (const auto& [size, pieces] : by_size) {
    if (pieces.size() < merge_fan_in) continue;
    // Deletes may have shrunk any number of files to this size, and one write takes on only so many.
    for (Piece* piece : std::span(pieces).first(std::min(pieces.size(), 2 * merge_fan_in))) absorb(*piece, sorter_);
  }
}

void TableRewrite::absorb(Piece& piece, Sorter& sorter) {
  visit_keys(folder_, *schema_, {piece.file}, [&](ByteView key) {
    if (!take_delete(key)) sorter.add(key, 1);
  });
  piece.is_removed = true;
  removed.push_back(piece.file);
}

/// Drains the sorter into new files. Returns a row that was deleted more often than it was added, if there is one.
std::optional<Bytes> TableRewrite::write_rows(Sorter& sorter) {
  std::optional<Bytes> overdrawn;
  sorter.drain([&](const Entry& entry) {
    if (entry.weight < 0) overdrawn = entry.key;
    for (Weight copy = 0; copy < entry.weight && !overdrawn; ++copy) written_.add_row(entry.key);
  });
  written_.end_file();
  return overdrawn;
}

void TableRewrite::write_sorted() {
  const std::optional<Bytes> overdrawn = write_rows(sorter_);
  if (!overdrawn) return;
  RowBuffer row(types_of(columns_.fields));
  add_row_of_key(*overdrawn, row);
  std::vector<std::string> values;
  for (const Vector& column : row.decode().data) values.push_back(column.GetValue(0).ToSQLString());
  throw DeltaError(fmt::format("the change deletes the row ({}), which the Delta table at {} does not have",
                               fmt::join(values, ", "), folder_->address()),
                   "nothing was written; delete the table's folder to have all its rows written again");
}

}  // namespace lakelet::delta
