#include "sources/files/renamed_files.h"

namespace lakelet {
namespace {

using Hash = decltype(FileContent::hash);

bool is_same_file(const FileContent& recorded, const SourceFile& file) {
  // A bucket cannot rename, so each of its objects is a new one.
  if (file.storage->reads_listed_version() || file.stamp.modified_nanos != recorded.stamp.modified_nanos) return false;
  const FileIdentity identity = file.storage->identity(file.path);
  return (recorded.inode == 0 || identity.inode == recorded.inode) &&
         identity.created_nanos <= recorded.stamp.changed_nanos;
}

std::multimap<Hash, const SourceFile*> arrivals_among(const std::vector<ComparedFile>& files) {
  std::multimap<Hash, const SourceFile*> arrivals;
  for (const ComparedFile& one : files) {
    if (one.status != FileStatus::unchanged) arrivals.emplace(one.content.hash, &one.file);
  }
  return arrivals;
}

}  // namespace

std::set<std::string> find_renamed(const std::map<std::string, FileRecord>& missing,
                                   const std::vector<ComparedFile>& files, bool has_new_path) {
  using std::filesystem::path;
  std::set<std::string> renamed;
  auto arrivals = arrivals_among(files);
  for (const auto& [name, record] : missing) {
    const auto [first, end] = arrivals.equal_range(record.content.hash);
    const auto found = std::find_if(first, end, [&](const auto& arrival) {
      const SourceFile& file = *arrival.second;
      return (has_new_path && path(file.name).filename() == path(name).filename()) ||
             is_same_file(record.content, file);
    });
    if (found == end) continue;
    arrivals.erase(found);
    renamed.insert(name);
  }
  return renamed;
}

std::vector<std::string> follow_renames(FileChanges& changes, bool has_new_path) {
  for (const std::string& name : find_renamed(changes.kept, changes.files, has_new_path)) {
    changes.kept.erase(name);
    changes.dropped.insert(name);
  }
  std::vector<std::string> notices;
  const auto arrivals = arrivals_among(changes.files);
  for (const std::string& name : changes.removed) {
    const auto kept = changes.kept.find(name);
    if (kept == changes.kept.end()) continue;
    const auto twin = arrivals.find(kept->second.content.hash);
    if (twin == arrivals.end()) continue;
    notices.push_back(fmt::format("{} equals the removed {} but is another file, so the rows of that one are kept too",
                                  twin->second->name, name));
  }
  return notices;
}

}  // namespace lakelet
