// A local store whose commits fail in the ways that real ones do.
#pragma once

#include <functional>

#include "lakelet/error.h"
#include "store/local_store.h"

namespace lakelet {

class FaultyStore final : public ObjectStore {
 public:
  FaultyStore(const std::filesystem::path& root, const Environment& environment) : store_(root, environment) {}

  /// Stands in for the next put-if-absent, which it may carry out with its argument.
  std::function<PutOutcome(const std::function<PutOutcome()>& put)> next_put;
  bool reads_fail = false;
  bool checkpoints_fail = false;

  std::unique_ptr<ObjectReader> open(const std::string& key) override {
    if (reads_fail) throw StorageError("cannot read " + key, "injected");
    return store_.open(key);
  }
  PutOutcome put_if_absent(const std::string& key, ByteView bytes) override {
    if (checkpoints_fail && key.starts_with("checkpoints/")) throw StorageError("cannot write " + key, "injected");
    const auto put = [&] { return store_.put_if_absent(key, bytes); };
    return next_put ? std::exchange(next_put, nullptr)(put) : put();
  }
  std::unique_ptr<ObjectWriter> put(const std::string& key) override { return store_.put(key); }
  void confirm(const std::string& key) override { store_.confirm(key); }
  void replace(const std::string& key, ByteView bytes) override { store_.replace(key, bytes); }
  std::vector<ListedObject> list(const std::string& folder) override { return store_.list(folder); }
  void remove(const std::string& key) override { store_.remove(key); }
  std::string address(const std::string& key) const override { return store_.address(key); }

 private:
  LocalStore store_;
};

}  // namespace lakelet
