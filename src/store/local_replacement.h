// Replaces a local file atomically and durably, one writer at a time.
#pragma once

#include "store/file.h"
#include "store/storage.h"

namespace lakelet {

/// The new bytes go to a hidden file beside the target, which is also the lock. So the system releases the lock of a
/// writer that is killed, and the next one takes its file over.
class LocalReplacement final : public FileReplacement {
 public:
  /// Creates the folder if need be. Throws ConcurrentWriteError if another replacement of `target` is under way.
  explicit LocalReplacement(std::filesystem::path target);
  LocalReplacement(const LocalReplacement&) = delete;
  LocalReplacement& operator=(const LocalReplacement&) = delete;
  ~LocalReplacement() override;

  std::shared_ptr<const ObjectReader> current() const override { return File::open_reader(target_); }
  std::string path() const override { return path_; }
  PutOutcome commit() override;

 private:
  std::filesystem::path target_;
  std::filesystem::path path_;
  File file_;
};

}  // namespace lakelet
