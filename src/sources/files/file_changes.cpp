#include "sources/files/file_changes.h"

namespace lakelet {
namespace {

FileChanges compare_all_files(std::vector<SourceFile> files, const FilePosition& position, bool keep_removed,
                              Hashing hashing, Cancellation& cancellation) {
  // A commit and the opening of a file take about as long as hashing so many bytes.
  constexpr std::uint64_t commit_cost_bytes = 16 << 20;
  constexpr std::uint64_t open_cost_bytes = 64 << 10;

  FileChanges changes;
  std::map<std::string, FileRecord> unseen = position.files;
  std::uint64_t touched_bytes = 0;
  for (SourceFile& file : files) {
    const auto known = unseen.extract(file.name);
    if (known.empty()) {
      const FileContent content = hashing == Hashing::least ? FileContent() : hash_file(file, cancellation);
      changes.files.push_back({std::move(file), content, FileStatus::added});
      continue;
    }
    const FileRecord& record = known.mapped();
    if (hashing == Hashing::least && (record.gone || record.content.stamp.size_bytes != file.stamp.size_bytes)) {
      changes.files.push_back({std::move(file), {}, FileStatus::edited});
      continue;
    }
    const bool touched = record.content.stamp != file.stamp;
    if (touched) touched_bytes += file.stamp.size_bytes + open_cost_bytes;
    const bool is_in_doubt = (touched || record.content.racy || hashing == Hashing::all) && !file.is_being_written;
    const FileContent content = is_in_doubt ? hash_file(file, cancellation) : record.content;
    const bool same = content.hash == record.content.hash && !record.gone;
    changes.files.push_back({std::move(file), content, same ? FileStatus::unchanged : FileStatus::edited});
  }
  // Where removed files are kept, a renamed one is known by its stamp, which must therefore be the current one.
  changes.has_stale_stamps = touched_bytes >= (keep_removed ? 1 : commit_cost_bytes);

  for (const auto& [name, record] : unseen) {
    if (!record.gone) changes.removed.push_back(name);
    if (keep_removed) {
      changes.kept.emplace(name, FileRecord{record.content, true});
    } else {
      changes.dropped.insert(name);
    }
  }
  return changes;
}

}  // namespace

bool FileChanges::any() const {
  return !removed.empty() || !dropped.empty() ||
         std::ranges::any_of(files, [](const ComparedFile& one) { return one.status != FileStatus::unchanged; });
}

std::map<std::string, FileRecord> FileChanges::records() const {
  std::map<std::string, FileRecord> all = kept;
  for (const ComparedFile& one : files) all.emplace(one.file.name, FileRecord{one.content});
  return all;
}

FileChanges compare_files(std::vector<SourceFile> files, const FilePosition& position, FileMode mode, bool keep_removed,
                          Hashing hashing, Cancellation& cancellation) {
  if (mode != FileMode::latest)
    return compare_all_files(std::move(files), position, keep_removed, hashing, cancellation);
  const bool keeps =
      keep_removed && !position.files.empty() && (files.empty() || files.back().name < position.files.rbegin()->first);
  std::vector<SourceFile> last;
  if (!keeps && !files.empty()) last.push_back(files.back());
  FileChanges changes = compare_all_files(std::move(last), position, false, hashing, cancellation);
  if (keeps) {
    const auto& [name, record] = *position.files.rbegin();
    changes.dropped.erase(name);
    changes.kept.emplace(name, FileRecord{record.content, true});
  }
  std::erase_if(changes.removed, [&](const std::string& name) {
    return std::ranges::binary_search(files, name, {}, &SourceFile::name);
  });
  return changes;
}

}  // namespace lakelet
