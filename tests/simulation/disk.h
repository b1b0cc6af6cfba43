// Keeps track of what a folder has synced, to tell what a power loss may leave of it.
#pragma once

#include <sys/stat.h>

#include <filesystem>
#include <map>

#include "simulation/scheduler.h"

namespace lakelet::simulation {

/// Files only grow, so what is safe of one is a size. What is safe of a folder is the names that it had when it was
/// last synced; each later change of a name may or may not have reached the disk.
class Disk {
 public:
  explicit Disk(std::filesystem::path base) : base_(std::move(base)) {
    std::filesystem::create_directory(base_ / "inodes");
    std::filesystem::create_directory(top());
  }

  /// Another one after each power loss.
  std::filesystem::path top() const { return base_ / std::to_string(generation_); }

  void sync(const std::filesystem::path& path) {
    if (std::filesystem::is_directory(path)) {
      safe_names_[path] = names_in(path);
    } else if (std::filesystem::exists(path)) {
      safe_sizes_[hold(path)] = std::filesystem::file_size(path);
    }
  }

  void lose_power(Chance& chance) {
    const std::filesystem::path old = top();
    ++generation_;
    copy_what_is_left(old, top(), chance, chance.one_in(2));
  }

 private:
  static constexpr ino_t folder = 0;
  using Names = std::map<std::string, ino_t>;

  std::filesystem::path held(ino_t inode) const { return base_ / "inodes" / std::to_string(inode); }

  /// A link of our own keeps the file's bytes, and its number from being used again.
  ino_t hold(const std::filesystem::path& path) {
    struct stat status{};
    stat(path.c_str(), &status);
    if (S_ISDIR(status.st_mode)) return folder;
    if (safe_sizes_.try_emplace(status.st_ino, 0).second) std::filesystem::create_hard_link(path, held(status.st_ino));
    return status.st_ino;
  }

  Names names_in(const std::filesystem::path& path) {
    Names names;
    for (const auto& entry : std::filesystem::directory_iterator(path)) names[entry.path().filename()] = hold(entry);
    return names;
  }

  void copy_what_is_left(const std::filesystem::path& from, const std::filesystem::path& to, Chance& chance,
                         bool is_lucky) {
    const auto arrived = [&] { return is_lucky && chance.one_in(2); };
    Names left = safe_names_[from];
    const Names now = names_in(from);
    std::erase_if(left, [&](const auto& entry) { return !now.contains(entry.first) && arrived(); });
    for (const auto& [name, inode] : now) {
      if (arrived()) left[name] = inode;
    }
    std::filesystem::create_directory(to);
    for (const auto& [name, inode] : left) {
      if (inode == folder) {
        copy_what_is_left(from / name, to / name, chance, is_lucky);
        continue;
      }
      std::filesystem::copy_file(held(inode), to / name);
      const std::uint64_t unsafe_bytes = std::filesystem::file_size(to / name) - safe_sizes_[inode];
      std::filesystem::resize_file(to / name, safe_sizes_[inode] + (arrived() ? chance.below(unsafe_bytes + 1) : 0));
      sync(to / name);
    }
    sync(to);
  }

  std::filesystem::path base_;
  unsigned generation_ = 0;
  std::map<std::filesystem::path, Names> safe_names_;
  std::map<ino_t, std::uint64_t> safe_sizes_;
};

}  // namespace lakelet::simulation
