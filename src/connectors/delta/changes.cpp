#include "connectors/delta/changes.h"

namespace lakelet::delta {
namespace {

ChangeFiles read_tally(const FileTally& tally) {
  ChangeFiles change;
  tally.list(change.inserts, change.deletes);
  for (const FilePart& part : change.inserts) change.covering.push_back(part.file);
  return change;
}

}  // namespace

void FileTally::add(const FilePtr& file, int count) {
  auto& entry = counts_[file->place][file->identity()];
  entry = {file, entry.second + count};
}

void FileTally::list(FileParts& inserts, FileParts& deletes) const {
  for (const auto& [path, versions] : counts_) {
    FileList came;
    FileList went;
    for (const auto& [identity, entry] : versions) {
      FileList& side = entry.second > 0 ? came : went;
      side.insert(side.end(), static_cast<std::size_t>(std::abs(entry.second)), entry.first);
    }
    if (came.size() == 1 && went.size() == 1 && came[0]->partition_values == went[0]->partition_values) {
      if (went[0]->deleted) inserts.push_back({came[0], FilePart::Rows::live, went[0]});
      if (came[0]->deleted) deletes.push_back({went[0], FilePart::Rows::live, came[0]});
      continue;
    }
    for (const FilePtr& file : came) inserts.push_back({file});
    for (const FilePtr& file : went) deletes.push_back({file});
  }
}

void CommitRange::add(const DeltaState& before, const DeltaActions& commit) {
  const bool has_change_files = !commit.change_files.empty();
  const bool changes_data = has_change_files || commit.changes_data();
  const auto count = [&](const FilePtr& file, int sign) {
    all_.add(file, sign);
    if (changes_data) changed_.add(file, sign);
    if (changes_data && !has_change_files) without_change_files_.add(file, sign);
  };
  // A commit may add a file that is there, or remove one that is not. A `remove` may also leave out partition values.
  std::set<std::string> removed;
  for (const FilePtr& file : commit.removed) {
    const auto live = before.files.find(file->identity());
    if (live != before.files.end() && removed.insert(live->first).second) count(live->second, -1);
  }
  std::set<std::string> added;
  for (const FilePtr& file : commit.added) {
    const std::string identity = file->identity();
    const bool is_new = !before.files.contains(identity) || removed.contains(identity);
    if (is_new && added.insert(identity).second) count(file, +1);
  }
  if (!has_change_files) return;
  change_files_.insert(change_files_.end(), commit.change_files.begin(), commit.change_files.end());
  added_with_change_files_.insert(added_with_change_files_.end(), commit.added.begin(), commit.added.end());
}

std::vector<ChangeFiles> CommitRange::read_alternatives() const {
  std::vector<ChangeFiles> alternatives;
  if (!change_files_.empty()) {
    ChangeFiles& feed = alternatives.emplace_back(read_tally(without_change_files_));
    feed.uses_change_files = true;
    feed.covering.insert(feed.covering.end(), added_with_change_files_.begin(), added_with_change_files_.end());
    for (const FilePtr& file : change_files_) {
      feed.inserts.push_back({file, FilePart::Rows::feed_inserts});
      feed.deletes.push_back({file, FilePart::Rows::feed_deletes});
    }
  }
  alternatives.push_back(read_tally(changed_));
  alternatives.push_back(read_tally(all_));
  return alternatives;
}

}  // namespace lakelet::delta
