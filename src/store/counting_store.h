// Wraps a store and counts its traffic, so that tests and benchmarks can measure work without a clock.
#pragma once

#include <atomic>

#include "lakelet/report.h"
#include "store/object_store.h"

namespace lakelet {

class CountingStore final : public ObjectStore {
 public:
  explicit CountingStore(std::shared_ptr<ObjectStore> store) : store_(std::move(store)) {}

  StoreCounts counts() const { return {reads_, bytes_read_, writes_, bytes_written_}; }

  std::unique_ptr<ObjectReader> open(const std::string& key) override;
  std::unique_ptr<ObjectReader> open_cached(const std::string& key) override;
  bool is_remote() const override { return store_->is_remote(); }
  void prefetch(const std::vector<ObjectRange>& ranges) override { store_->prefetch(ranges); }
  bool holds_any(const std::vector<std::string>& keys) override { return store_->holds_any(keys); }
  std::unique_ptr<ObjectWriter> put(const std::string& key) override;
  PutOutcome put_if_absent(const std::string& key, ByteView bytes) override;
  void confirm(const std::string& key) override { store_->confirm(key); }
  void replace(const std::string& key, ByteView bytes) override;
  std::vector<ListedObject> list(const std::string& folder) override { return store_->list(folder); }
  void remove(const std::string& key) override { store_->remove(key); }
  std::string address(const std::string& key) const override { return store_->address(key); }

 private:
  class Reader;
  class Writer;

  std::unique_ptr<ObjectReader> counted(std::unique_ptr<ObjectReader> reader);

  std::shared_ptr<ObjectStore> store_;
  std::atomic<std::uint64_t> reads_ = 0;
  std::atomic<std::uint64_t> bytes_read_ = 0;
  std::atomic<std::uint64_t> writes_ = 0;
  std::atomic<std::uint64_t> bytes_written_ = 0;
};

}  // namespace lakelet
