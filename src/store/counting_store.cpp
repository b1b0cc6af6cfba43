#include "store/counting_store.h"

namespace lakelet {

class CountingStore::Reader final : public ObjectReader {
 public:
  Reader(std::unique_ptr<ObjectReader> reader, CountingStore& store) : reader_(std::move(reader)), store_(store) {}

  std::uint64_t size_bytes() const override { return reader_->size_bytes(); }
  void drop_cached() const override { reader_->drop_cached(); }
  void read(std::uint64_t offset, std::size_t size_bytes, char* out) const override {
    ++store_.reads_;
    store_.bytes_read_ += size_bytes;
    reader_->read(offset, size_bytes, out);
  }

 private:
  std::unique_ptr<ObjectReader> reader_;
  CountingStore& store_;
};

class CountingStore::Writer final : public ObjectWriter {
 public:
  Writer(std::unique_ptr<ObjectWriter> writer, CountingStore& store) : writer_(std::move(writer)), store_(store) {}

  void append(ByteView bytes) override {
    store_.bytes_written_ += bytes.size();
    writer_->append(bytes);
  }
  void finish() override {
    ++store_.writes_;
    writer_->finish();
  }

 private:
  std::unique_ptr<ObjectWriter> writer_;
  CountingStore& store_;
};

std::unique_ptr<ObjectReader> CountingStore::counted(std::unique_ptr<ObjectReader> reader) {
  return reader ? std::make_unique<Reader>(std::move(reader), *this) : nullptr;
}

std::unique_ptr<ObjectReader> CountingStore::open(const std::string& key) { return counted(store_->open(key)); }

std::unique_ptr<ObjectReader> CountingStore::open_cached(const std::string& key) {
  return counted(store_->open_cached(key));
}

std::unique_ptr<ObjectWriter> CountingStore::put(const std::string& key) {
  return std::make_unique<Writer>(store_->put(key), *this);
}

PutOutcome CountingStore::put_if_absent(const std::string& key, ByteView bytes) {
  ++writes_;
  bytes_written_ += bytes.size();
  return store_->put_if_absent(key, bytes);
}

void CountingStore::replace(const std::string& key, ByteView bytes) {
  ++writes_;
  bytes_written_ += bytes.size();
  store_->replace(key, bytes);
}

}  // namespace lakelet
