#include "store/local_store.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "lakelet/error.h"

namespace lakelet {
namespace {

class LocalWriter final : public ObjectWriter {
 public:
  LocalWriter(File file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}
  LocalWriter(const LocalWriter&) = delete;
  LocalWriter& operator=(const LocalWriter&) = delete;
  ~LocalWriter() override {
    if (!finished_) unlink(path_.c_str());
  }

  /// The disk takes each piece of a large object while the next is being made.
  void append(ByteView bytes) override {
    constexpr std::size_t piece_bytes = 1 << 20;
    while (waiting_bytes_ + bytes.size() > piece_bytes) {
      const std::size_t size_bytes = piece_bytes - std::exchange(waiting_bytes_, 0);
      file_.append(bytes.substr(0, size_bytes));
      file_.start_sync();
      bytes.remove_prefix(size_bytes);
    }
    file_.append(bytes);
    waiting_bytes_ += bytes.size();
  }
  void sync_contents() { file_.sync(); }
  void finish() override {
    sync_contents();
    sync_folder_of(path_);
    finished_ = true;
  }

 private:
  File file_;
  std::string path_;
  std::size_t waiting_bytes_ = 0;
  bool finished_ = false;
};

}  // namespace

LocalStore::LocalStore(const std::filesystem::path& root, Environment environment,
                       const std::optional<std::string>& tmp_prefix)
    : root_(std::filesystem::absolute(root)),
      environment_(std::move(environment)),
      tmp_prefix_(tmp_prefix.value_or(std::string(tmp_folder) + "/")),
      remakes_folders_(tmp_prefix.has_value()) {
  while (root_.size() > 1 && root_.ends_with('/')) root_.pop_back();
}

std::string LocalStore::address(const std::string& key) const { return key.empty() ? root_ : root_ + "/" + key; }

std::string LocalStore::path_of(const std::string& key) const {
  check_key(root_, key);
  return address(key);
}

void LocalStore::prepare_folder_of(const std::string& path) {
  const std::string folder = folder_of(path);
  const std::scoped_lock lock(mutex_);
  if (durable_folders_.contains(folder) && (!remakes_folders_ || access(folder.c_str(), F_OK) == 0)) return;
  make_folder(folder);
  durable_folders_.insert(folder);
}

File LocalStore::create_file(const std::string& path) {
  prepare_folder_of(path);
  std::optional<File> file = File::create(path);
  if (!file) throw_file_error("create", path);
  return std::move(*file);
}

std::unique_ptr<ObjectReader> LocalStore::open(const std::string& key) { return File::open_reader(path_of(key)); }

std::unique_ptr<ObjectWriter> LocalStore::put(const std::string& key) {
  const std::string path = path_of(key);
  return std::make_unique<LocalWriter>(create_file(path), path);
}

PutOutcome LocalStore::put_if_absent(const std::string& key, ByteView bytes) {
  const std::string path = path_of(key);
  prepare_folder_of(path);
  // The writer is never finished, so the temporary name goes away. The contents are durable before they are linked.
  const std::string tmp_path = address(tmp_prefix_ + environment_.new_id());
  LocalWriter tmp_file(create_file(tmp_path), tmp_path);
  tmp_file.append(bytes);
  tmp_file.sync_contents();
  if (link(tmp_path.c_str(), path.c_str()) != 0) {
    if (errno == EEXIST) return PutOutcome::exists;
    if (errno == EIO) return PutOutcome::unknown;
    // Garbage collection has taken the temporary file. That takes a stall of a lease's term, which bounds the repeats.
    if (errno == ENOENT && access(tmp_path.c_str(), F_OK) != 0 && access(folder_of(path).c_str(), F_OK) == 0)
      return put_if_absent(key, bytes);
    throw_file_error("create", path);
  }
  try {
    sync_folder_of(path);
  } catch (const StorageError&) {
    return PutOutcome::unknown;
  }
  return PutOutcome::created;
}

void LocalStore::confirm(const std::string& key) { sync_folder_of(path_of(key)); }

void LocalStore::replace(const std::string& key, ByteView bytes) {
  const std::string path = path_of(key);
  prepare_folder_of(path);
  const std::string tmp_path = address(tmp_prefix_ + environment_.new_id());
  LocalWriter tmp_file(create_file(tmp_path), tmp_path);
  tmp_file.append(bytes);
  if (!bytes.empty()) tmp_file.sync_contents();
  if (rename(tmp_path.c_str(), path.c_str()) != 0) throw_file_error("replace", path);
}

// One system call reads all the names of a small folder, but a file may be gone before its size is asked for. The
// listing is then made again, so that it cannot miss both an object and the one that was written to take its place.
std::vector<ListedObject> LocalStore::list(const std::string& folder) {
  constexpr std::size_t most_small_objects = 16;
  constexpr int most_tries = 1000;
  for (int tries = 0; tries < most_tries; ++tries) {
    bool has_lost_one = false;
    std::vector<ListedObject> objects = list_once(folder, has_lost_one);
    if (!has_lost_one || objects.size() > most_small_objects) return objects;
  }
  throw StorageError("cannot list " + address(folder) + ": its files keep changing", "try again");
}

std::vector<ListedObject> LocalStore::list_once(const std::string& folder, bool& has_lost_one) const {
  std::vector<ListedObject> objects;
  std::error_code error;
  for (std::filesystem::directory_iterator at(path_of(folder), error), end; !error && at != end; at.increment(error)) {
    struct stat status{};
    if (stat(at->path().c_str(), &status) != 0) {
      if (errno != ENOENT) throw_file_error("list", at->path());
      // A link that leads nowhere is still there.
      has_lost_one = has_lost_one || lstat(at->path().c_str(), &status) != 0;
      continue;
    }
    if (!S_ISREG(status.st_mode)) continue;
    const auto since_1970 =
        std::chrono::seconds(status.st_mtim.tv_sec) + std::chrono::microseconds(status.st_mtim.tv_nsec / 1000);
    objects.push_back({at->path().filename(), Timestamp(since_1970), static_cast<std::uint64_t>(status.st_size)});
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    errno = error.value();
    throw_file_error("list", address(folder));
  }
  std::ranges::sort(objects, {}, &ListedObject::name);
  return objects;
}

void LocalStore::remove(const std::string& key) {
  if (unlink(path_of(key).c_str()) != 0 && errno != ENOENT) throw_file_error("delete", address(key));
}

}  // namespace lakelet
