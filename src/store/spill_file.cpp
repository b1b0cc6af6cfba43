#include "store/spill_file.h"

namespace lakelet {
namespace {

// The file's number follows. No object can have such a key, so an extent that escaped would fail loudly.
constexpr std::string_view key_prefix = "../";

}  // namespace

class SpillFile::Writer final : public ExtentWriter {
 public:
  Writer(SpillFile& owner, std::size_t number)
      : owner_(owner), number_(number), file_(*owner.files_[number]), offset_(file_.size_bytes()) {}

  void append(ByteView bytes) override { file_.append(bytes); }
  Extent finish() override {
    Extent extent{std::string(key_prefix) + std::to_string(number_), offset_, file_.size_bytes() - offset_};
    const std::scoped_lock lock(owner_.mutex_);
    owner_.idle_.push_back(number_);
    return extent;
  }

 private:
  SpillFile& owner_;
  std::size_t number_;
  File& file_;
  std::uint64_t offset_;
};

bool SpillFile::holds(const Extent& extent) { return extent.key.starts_with(key_prefix); }

ExtentReader SpillFile::open(const Extent& extent) {
  const std::scoped_lock lock(mutex_);
  return {files_.at(std::stoul(extent.key.substr(key_prefix.size()))), "a temporary file", extent.offset,
          extent.size_bytes};
}

std::unique_ptr<ExtentWriter> SpillFile::create(const std::string& /*suffix*/) {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) {
    files_.push_back(std::make_shared<File>(File::create_temporary()));
    idle_.push_back(files_.size() - 1);
  }
  const std::size_t number = idle_.back();
  idle_.pop_back();
  return std::make_unique<Writer>(*this, number);
}

}  // namespace lakelet
