#include "table/change_merging.h"

#include <ranges>

#include "index/merging.h"
#include "table/commit_compaction.h"
#include "table/fragment_writer.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// Whether it only adds and edits rows.
bool is_plain(const Change& change) {
  return !change.replacement && !change.schema && change.added_columns.empty() && change.dropped.empty() &&
         !change.mark && !change.is_retention;
}

/// Whether the rows of `next` can go on in one file with those of `fragment`, without storing their ids.
bool is_continued_by(const Fragment& fragment, const Fragment& next, const Tuning& tuning) {
  const auto is_small = [&](const Fragment& one) {
    return one.adopted.empty() && !one.row_id_base && !is_large(one, tuning);
  };
  return is_small(fragment) && is_small(next) && fragment.last_row_id + 1 == next.first_row_id &&
         fragment.partition == next.partition;
}

class ChangeMerger {
 public:
  ChangeMerger(Workspace& workspace, const Schema& schema) : workspace_(workspace), schema_(schema) {}

  void add(const Change& change) {
    merged_.added.insert(merged_.added.end(), change.added.begin(), change.added.end());
    if (change.edits) edits_.push_back(change.edits);
    if (change.keys) keys_.push_back(change.keys);
    for (const auto& [key, run] : change.indexes)
      std::ranges::copy(runs_for_index(change, key), std::back_inserter(indexes_[key]));
    merged_.deleted += change.deleted;
    merged_.patched += change.patched;
    patched_fields_.insert(change.patched_fields.begin(), change.patched_fields.end());
    merged_.blobs.insert(change.blobs.begin(), change.blobs.end());
    if (change.claim) merged_.claim = {change.claim->fields};
    if (change.claim && change.claim->keys) claimed_.push_back(change.claim->keys);
    if (!change.images) return;
    for (const Fragments* image : {&change.images->before, &change.images->after}) release(*image);
  }

  Change finish() {
    merged_.added = merge_fragments(merged_.added);
    merged_.edits = merge_runs(std::move(edits_), MergeRule::latest);
    merged_.keys = merge_runs(std::move(keys_), MergeRule::sum);
    for (auto& [key, runs] : indexes_) merged_.indexes[key] = merge_runs(std::move(runs), MergeRule::sum);
    merged_.patched_fields.assign(patched_fields_.begin(), patched_fields_.end());
    if (merged_.claim) merged_.claim->keys = merge_runs(std::move(claimed_), MergeRule::sum);
    return std::move(merged_);
  }

 private:
  /// Makes room in the commit's record for what takes the extent's place.
  void release(const Extent& extent) {
    if (extent.key.empty()) workspace_.staging.remove_payload_bytes(extent.size_bytes);
  }
  void release(const Fragments& fragments) {
    for (const FragmentPtr& fragment : fragments) {
      for (const Extent* extent : {&fragment->file.data, &fragment->file.checksums.extent}) release(*extent);
    }
  }

  RunPtr merge_runs(Index runs, MergeRule rule) {
    if (runs.size() > 1) {
      for (const RunPtr& run : runs) {
        for (const Segment& segment : run->segments) release(segment.extent);
      }
      runs = merge_all(workspace_, runs, rule);
    }
    return runs.empty() ? nullptr : runs.front();
  }

  // Deleted rows stay, since a change takes one row id for each row that it stores.
  Fragments merge_fragments(const Fragments& fragments) {
    const auto is_break = [&](const FragmentPtr& a, const FragmentPtr& b) {
      return !is_continued_by(*a, *b, workspace_.tuning);
    };
    Fragments merged;
    for (auto first = fragments.begin(); first != fragments.end();) {
      auto last = std::adjacent_find(first, fragments.end(), is_break);
      if (last != fragments.end()) ++last;
      Fragments stretch(std::exchange(first, last), last);
      if (stretch.size() > 1) {
        release(stretch);
        FragmentWriter writer(workspace_, schema_.fields, {.partition_by = schema_.layout.partition_by});
        TableScan(workspace_, stretch, {}, {.fields = schema_.fields}).for_each([&](DataChunk& rows) {
          writer.append(rows);
        });
        stretch = writer.finish();
      }
      merged.insert(merged.end(), stretch.begin(), stretch.end());
    }
    return merged;
  }

  Workspace& workspace_;
  const Schema& schema_;
  Change merged_;
  Index edits_;
  Index keys_;
  std::map<FieldIds, Index> indexes_;
  Index claimed_;
  std::set<FieldId> patched_fields_;
};

}  // namespace

std::size_t changes_due(const Tuning& tuning, std::span<const ChangePtr> changes) {
  // A transaction of a few statements is left as it is, with the old values that spare a refresh a search.
  const std::uint64_t fan_in = 4 * tuning.merge_fan_in;
  std::vector<std::uint64_t> sizes;
  const FieldIds* claimed = nullptr;
  for (const ChangePtr& change : changes | std::views::reverse) {
    if (!is_plain(*change) || (change->claim && claimed != nullptr && change->claim->fields != *claimed)) break;
    if (change->claim) claimed = &change->claim->fields;
    sizes.push_back(change->inserted() + change->deleted + change->patched);
  }
  std::ranges::reverse(sizes);
  return due_for_merging(sizes, fan_in);
}

Change merge_changes(Workspace& workspace, const Schema& schema, std::span<const ChangePtr> changes) {
  ChangeMerger merger(workspace, schema);
  for (const ChangePtr& change : changes) merger.add(*change);
  return merger.finish();
}

}  // namespace lakelet
