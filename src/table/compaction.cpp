#include "table/compaction.h"

#include "index/merging.h"
#include "index/run_writer.h"
#include "table/fragment_writer.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// Visits the live edits of the rows from `first` to `last`, in key order.
template <class Visit>
void for_each_edit(Workspace& workspace, const TableVersion& table, RowId first, RowId last, Visit visit) {
  FieldEdits edits(workspace, table.edits);
  for (FieldId field = deleted_field; field < table.schema->next_field_id && !table.edits.empty(); ++field) {
    for (edits.select(field, first, last); edits.valid(); edits.next()) visit(edits.entry().key);
  }
}

/// Replaces `count` neighbouring fragments by their live rows, and buries the edits that are now part of those.
void rewrite(Workspace& workspace, TableVersion& table, std::size_t first, std::size_t count) {
  const auto begin = table.fragments.begin() + static_cast<std::ptrdiff_t>(first);
  const auto end = begin + static_cast<std::ptrdiff_t>(count);
  const RowId first_id = (*begin)->first_row_id;
  const RowId last_id = end[-1]->last_row_id;

  RunWriter tombstones(workspace.staging, workspace.tuning, KeyEnding::row_id);
  RowIdSet edited;
  for_each_edit(workspace, table, first_id, last_id, [&](ByteView key) {
    tombstones.add({key, {}, 0});
    edited.add(row_id_of(key));
  });
  std::uint64_t rows = 0;
  for (auto at = begin; at != end; ++at) rows += (*at)->rows;
  const bool has_gaps = !edited.empty() || rows != last_id - first_id + 1;

  FragmentWriter writer(workspace, table.schema->fields, has_gaps ? RowIds::stored : RowIds::consecutive);
  TableScan(workspace, {begin, end}, table.edits, {.fields = table.schema->fields}).for_each([&](DataChunk& chunk) {
    writer.append(chunk);
  });
  const Fragments written = writer.finish();
  table.fragments.insert(table.fragments.erase(begin, end), written.begin(), written.end());
  if (RunPtr run = tombstones.finish()) table.edits.push_back(std::move(run));
  table.edited_rows -= std::min(table.edited_rows, edited.size());
}

bool merge_small_fragments(Workspace& workspace, TableVersion& table) {
  // Fragments of fewer rows cost about the same to read, so they count as equal.
  constexpr std::uint64_t least_rows = 64;
  constexpr std::uint64_t large_bytes = 8 << 20;
  const auto is_large = [&](const FragmentPtr& fragment) {
    return fragment->rows > workspace.tuning.fragment_rows / 8 || fragment->file.data.size_bytes > large_bytes;
  };
  std::vector<std::uint64_t> sizes;
  for (auto at = std::find_if(table.fragments.rbegin(), table.fragments.rend(), is_large).base();
       at != table.fragments.end(); ++at) {
    sizes.push_back(std::max((*at)->rows, least_rows));
  }
  const std::size_t due = due_for_merging(sizes, workspace.tuning.merge_fan_in);
  if (due != 0) rewrite(workspace, table, table.fragments.size() - due, due);
  return due != 0;
}

// It starts looking when half the rows may be edited and takes a fragment with a quarter, so a search that finds none
// is paid for by the edits that must come before the next.
void rewrite_an_edited_fragment(Workspace& workspace, TableVersion& table) {
  std::uint64_t stored_rows = 0;
  for (const FragmentPtr& fragment : table.fragments) stored_rows += fragment->rows;
  if (table.edited_rows <= std::max(stored_rows / 2, workspace.tuning.packed_rows / 64)) return;
  std::uint64_t counted = 0;
  for (std::size_t i = 0; i < table.fragments.size(); ++i) {
    const Fragment& fragment = *table.fragments[i];
    RowIdSet edited;
    for_each_edit(workspace, table, fragment.first_row_id, fragment.last_row_id,
                  [&](ByteView key) { edited.add(row_id_of(key)); });
    if (edited.size() * 4 >= fragment.rows) {
      rewrite(workspace, table, i, 1);
      return;
    }
    counted += edited.size();
  }
  table.edited_rows = counted;
}

// A rewrite buries edits under as many tombstones. Two runs of one size are never due to merge, and scans read both.
void start_dropping_buried_edits(const Tuning& tuning, TableVersion& table) {
  std::uint64_t entries = 0;
  for (const RunPtr& run : table.edits) {
    if (run->merging != 0) return;
    entries += run->entries();
  }
  const std::uint64_t most_live = table.edited_rows * static_cast<std::uint64_t>(table.schema->next_field_id);
  if (entries <= std::max(2 * most_live, tuning.packed_rows / 16)) return;
  const auto count = static_cast<unsigned>(table.edits.size());
  table.edits.insert(table.edits.begin(), std::make_shared<const Run>(Run{{}, count}));
}

}  // namespace

TableVersion tidy_table(Workspace& workspace, TableVersion table, const Changes& coming) {
  std::uint64_t edit_bytes = 0;
  std::uint64_t key_bytes = 0;
  for (const ChangePtr& change : coming) {
    if (change->edits) edit_bytes += change->edits->size_bytes();
    if (change->keys) key_bytes += change->keys->size_bytes();
  }
  if (!merge_small_fragments(workspace, table)) rewrite_an_edited_fragment(workspace, table);
  start_dropping_buried_edits(workspace.tuning, table);
  table.edits = merge_some(workspace, std::move(table.edits), MergeRule::latest, edit_bytes);
  table.keys = merge_some(workspace, std::move(table.keys), MergeRule::sum, key_bytes);
  return table;
}

}  // namespace lakelet
