// Extents in one temporary file, for work that does not fit in memory. They are written one after another.
#pragma once

#include "store/extent.h"
#include "store/file.h"

namespace lakelet {

class SpillFile final : public Extents {
 public:
  ExtentReader open(const Extent& extent) override {
    return {file_, "a temporary file", extent.offset, extent.size_bytes};
  }
  std::unique_ptr<ExtentWriter> create(const std::string& /*suffix*/) override {
    return std::make_unique<Writer>(*file_);
  }

 private:
  class Writer final : public ExtentWriter {
   public:
    explicit Writer(File& file) : file_(file), offset_(file.size_bytes()) {}

    void append(ByteView bytes) override { file_.append(bytes); }
    Extent finish() override { return {"", offset_, file_.size_bytes() - offset_}; }

   private:
    File& file_;
    std::uint64_t offset_;
  };

  std::shared_ptr<File> file_ = std::make_shared<File>(File::create_temporary());
};

}  // namespace lakelet
