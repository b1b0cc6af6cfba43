#include "table/commit_compaction.h"

#include "index/merging.h"
#include "table/compaction.h"
#include "table/edits.h"
#include "table/row_ids.h"

namespace lakelet {
namespace {

void rewrite(Workspace& workspace, TableVersion& table, Fragments inputs) {
  Compaction(workspace, table, std::move(inputs), Rewrite::as_they_are).apply(table);
}

/// By default half a row group. Such a fragment scans about as fast as a full one, so merging would only write it
/// twice.
std::uint64_t large_rows(const Tuning& tuning) { return tuning.fragment_rows / 16; }

/// How many of the last of a partition's small fragments are due to be merged.
std::ptrdiff_t fragments_due(const Tuning& tuning, const Fragments& tail) {
  // Fragments of fewer rows cost about the same to read, so they count as equal.
  constexpr std::uint64_t least_rows = 64;
  std::vector<std::uint64_t> sizes;
  std::uint64_t total = 0;
  for (const FragmentPtr& fragment : tail) total += sizes.emplace_back(std::max(fragment->rows, least_rows));
  // One that is within a few merges of a large one waits for enough rows to make that, and so is rewritten only once.
  const std::uint64_t large = large_rows(tuning);
  const auto waits = [&](std::uint64_t rows) { return total <= large && rows > large / 16; };
  sizes.erase(sizes.begin(), std::find_if(sizes.rbegin(), sizes.rend(), waits).base());
  return static_cast<std::ptrdiff_t>(due_for_merging(sizes, tuning.merge_fan_in));
}

/// The fragments that are due to be merged in each of those partitions that has any.
std::vector<Fragments> merges_due(const Tuning& tuning, const TableVersion& table,
                                  const std::set<Partition>& partitions) {
  std::map<Partition, Fragments> tails;
  for (const FragmentPtr& fragment : table.fragments) {
    if (!partitions.contains(fragment->partition)) continue;
    Fragments& tail = tails[fragment->partition];
    tail.push_back(fragment);
    if (is_large(*fragment, tuning)) tail.clear();
  }
  std::vector<Fragments> merges;
  for (const auto& [partition, tail] : tails) {
    const std::ptrdiff_t due = fragments_due(tuning, tail);
    if (due != 0) merges.emplace_back(tail.end() - due, tail.end());
  }
  return merges;
}

/// The fragment at `position`, after those just before it that are together no larger. Only the last fragments of a
/// partition are merged for their size, so earlier ones would else dwindle to a few rows each, and stay.
Fragments with_small_neighbours(const Tuning& tuning, const Fragments& fragments, std::size_t position) {
  const Fragment& own = *fragments[position];
  Fragments taken{fragments[position]};
  for (std::uint64_t rows = 0; position-- > 0;) {
    const FragmentPtr& earlier = fragments[position];
    if (earlier->partition != own.partition) continue;
    rows += earlier->rows;
    if (rows > own.rows || is_large(*earlier, tuning)) break;
    taken.push_back(earlier);
  }
  std::ranges::reverse(taken);
  return taken;
}

// It starts looking when a third of the rows may be edited and takes a fragment with a quarter, so a search that finds
// none is paid for by the edits that must come before the next.
void rewrite_an_edited_fragment(Workspace& workspace, TableVersion& table) {
  if (table.edited_rows <= std::max(rows_in(table.fragments) / 3, workspace.tuning.packed_rows / 64)) return;
  EditIndex edits(workspace, table.edits);
  RowIdSet edited;
  for (FieldId field = deleted_field; field < table.schema->next_field_id; ++field) edited.add_all(edits.edited(field));
  std::uint64_t counted = 0;
  for (std::size_t position = 0; position < table.fragments.size(); ++position) {
    const FragmentPtr& fragment = table.fragments[position];
    const std::uint64_t count = (edited & stored_row_ids(workspace, {fragment})).size();
    if (count * 4 >= fragment->rows) {
      rewrite(workspace, table, with_small_neighbours(workspace.tuning, table.fragments, position));
      return;
    }
    counted += count;
  }
  table.edited_rows = counted;
}

// A rewrite buries edits under as many tombstones. Two runs of one size are never due to merge, and scans read both.
void start_dropping_tombstones(const Tuning& tuning, TableVersion& table) {
  if (std::ranges::any_of(table.edits, [](const RunPtr& run) { return run->merging != 0; })) return;
  const std::uint64_t most_live = table.edited_rows * static_cast<std::uint64_t>(table.schema->next_field_id);
  if (entries_in(table.edits) <= std::max(2 * most_live, tuning.packed_rows / 16)) return;
  table.edits = start_sweep(table.edits);
}

/// All that compaction goes by of the changes that a commit is about to add.
struct Additions {
  explicit Additions(const Changes& coming) {
    const auto bytes_of = [](const RunPtr& run) { return run ? run->size_bytes() : 0; };
    for (const ChangePtr& change : coming) {
      forbids_compaction = forbids_compaction || change->may_alter() || !change->dropped.empty();
      edit_bytes += bytes_of(change->edits);
      key_bytes += bytes_of(change->keys);
      for (const auto& [key, run] : change->indexes) index_bytes[key] += bytes_of(run);
      for (const FragmentPtr& fragment : change->added) partitions.insert(fragment->partition);
    }
  }

  /// A change of columns or of whole files reads no data, and may refer to the fragments as they are.
  bool forbids_compaction = false;
  std::uint64_t edit_bytes = 0;
  std::uint64_t key_bytes = 0;
  std::map<FieldIds, std::uint64_t> index_bytes;
  /// Always has that of a table without partitions.
  std::set<Partition> partitions{{}};
};

}  // namespace

bool has_long_compaction(const Tuning& tuning, const TableVersion& table) {
  std::uint64_t entries = entries_to_merge(tuning, table.keys) + entries_to_merge(tuning, table.edits);
  for (const auto& [key, index] : table.indexes) entries += entries_to_merge(tuning, index);
  for (const Fragments& inputs : merges_due(tuning, table, {Partition()})) entries += rows_in(inputs);
  return entries >= tuning.parallel_entries;
}

bool bears_on_compaction(const Tuning& tuning, const Changes& coming) {
  const Additions added(coming);
  std::uint64_t most_bytes = std::max(added.edit_bytes, added.key_bytes);
  for (const auto& [key, bytes] : added.index_bytes) most_bytes = std::max(most_bytes, bytes);
  return added.forbids_compaction || added.partitions.size() > 1 ||
         step_bytes_for(tuning, most_bytes) != step_bytes_for(tuning, 0);
}

bool is_large(const Fragment& fragment, const Tuning& tuning) {
  constexpr std::uint64_t large_bytes = 8 << 20;
  return fragment.rows > large_rows(tuning) || fragment.file.data.size_bytes > large_bytes;
}

TableVersion compact_on_commit(Workspace& workspace, TableVersion table, const Changes& coming) {
  Additions added(coming);
  if (added.forbids_compaction) return table;
  Job keys(workspace.threads, workspace.cancellation);
  const auto merge_keys = [&] {
    table.keys = merge_some(workspace, std::move(table.keys), MergeRule::sum, added.key_bytes);
  };
  const bool is_long = entries_to_merge(workspace.tuning, table.keys) >= workspace.tuning.parallel_entries;
  is_long ? keys.start(merge_keys) : merge_keys();
  const std::vector<Fragments> merges = merges_due(workspace.tuning, table, added.partitions);
  for (const Fragments& inputs : merges) rewrite(workspace, table, inputs);
  if (merges.empty()) rewrite_an_edited_fragment(workspace, table);
  for (auto& [key, index] : table.indexes)
    index = merge_some(workspace, std::move(index), MergeRule::sum, added.index_bytes[key]);
  start_dropping_tombstones(workspace.tuning, table);
  table.edits = merge_some(workspace, std::move(table.edits), MergeRule::latest, added.edit_bytes);
  keys.wait();
  return table;
}

}  // namespace lakelet
