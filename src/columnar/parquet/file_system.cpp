#include "columnar/parquet/file_system.h"

namespace lakelet {
namespace {

using duckdb::FileHandle;
using duckdb::FileOpener;
using duckdb::FileOpenFlags;
using duckdb::optional_ptr;

// DuckDB remembers every path that it has opened, so all files share one and are told apart by an option.
constexpr const char* shared_path = "lakelet://file";
constexpr const char* checked_option = "lakelet_checked_file";
constexpr const char* object_option = "lakelet_object";

struct Handle : FileHandle {
  using FileHandle::FileHandle;
  void Close() override {}
};

struct ReadingHandle final : Handle {
  using Handle::Handle;

  /// Exactly one of `checked` and `object` is set.
  std::optional<CheckedFileReader> checked;
  const ObjectReader* object = nullptr;
};

template <class Reader>
const Reader* reader_in(const duckdb::OpenFileInfo& file, const char* option) {
  if (!file.extended_info) return nullptr;
  const auto found = file.extended_info->options.find(option);
  return found != file.extended_info->options.end() ? std::bit_cast<const Reader*>(found->second.GetPointer())
                                                    : nullptr;
}

duckdb::OpenFileInfo file_with(const char* option, const void* reader) {
  duckdb::OpenFileInfo file(shared_path);
  file.extended_info = duckdb::make_shared_ptr<duckdb::ExtendedOpenFileInfo>();
  file.extended_info->options[option] = duckdb::Value::POINTER(std::bit_cast<std::uintptr_t>(reader));
  return file;
}

class ReadingFileSystem final : public duckdb::FileSystem {
 public:
  std::string GetName() const override { return "lakelet"; }
  bool CanHandleFile(const std::string& path) override { return path == shared_path; }
  bool CanSeek() override { return true; }
  bool OnDiskFile(FileHandle& /*handle*/) override { return true; }
  duckdb::timestamp_t GetLastModifiedTime(FileHandle& /*handle*/) override { return duckdb::timestamp_t(0); }
  std::int64_t GetFileSize(FileHandle& handle) override {
    const auto& file = handle.Cast<ReadingHandle>();
    return static_cast<std::int64_t>(file.checked ? file.checked->size_bytes() : file.object->size_bytes());
  }
  void Read(FileHandle& handle, void* out, std::int64_t size_bytes, idx_t offset) override {
    auto& file = handle.Cast<ReadingHandle>();
    if (file.checked) {
      file.checked->read(offset, static_cast<std::size_t>(size_bytes), static_cast<char*>(out));
    } else {
      file.object->read(offset, static_cast<std::size_t>(size_bytes), static_cast<char*>(out));
    }
  }
  using FileSystem::Read;

 protected:
  bool SupportsOpenFileExtended() const override { return true; }
  duckdb::unique_ptr<FileHandle> OpenFileExtended(const duckdb::OpenFileInfo& file, FileOpenFlags flags,
                                                  optional_ptr<FileOpener> /*opener*/) override {
    auto handle = make_uniq<ReadingHandle>(*this, shared_path, flags);
    if (const auto* checked = reader_in<CheckedFileReader>(file, checked_option)) handle->checked.emplace(*checked);
    handle->object = reader_in<ObjectReader>(file, object_option);
    if (handle->checked || handle->object != nullptr) return handle;
    throw duckdb::IOException("No files found that match the pattern \"%s\"", file.path);
  }
};

class WritingFileSystem final : public duckdb::FileSystem {
 public:
  explicit WritingFileSystem(ByteBuffer& file) : file_(file) {}

  std::string GetName() const override { return "lakelet"; }
  duckdb::unique_ptr<FileHandle> OpenFile(const std::string& path, FileOpenFlags flags,
                                          optional_ptr<FileOpener> /*opener*/) override {
    return make_uniq<Handle>(*this, path, flags);
  }
  std::int64_t Write(FileHandle& /*handle*/, void* bytes, std::int64_t size_bytes) override {
    file_.append({static_cast<const char*>(bytes), static_cast<std::size_t>(size_bytes)});
    return size_bytes;
  }
  using FileSystem::Write;
  std::int64_t GetFileSize(FileHandle& /*handle*/) override { return static_cast<std::int64_t>(file_.size()); }

 private:
  ByteBuffer& file_;
};

}  // namespace

duckdb::unique_ptr<duckdb::FileSystem> make_reading_file_system() { return make_uniq<ReadingFileSystem>(); }

duckdb::OpenFileInfo file_to_read(const CheckedFileReader& reader) { return file_with(checked_option, &reader); }

duckdb::OpenFileInfo file_to_read(const ObjectReader& reader) { return file_with(object_option, &reader); }

std::string describe_reading_error(const std::exception& error, const std::string& name) {
  return StringUtil::Replace(duckdb::ErrorData(error).RawMessage(), shared_path, name);
}

std::unique_ptr<duckdb::FileSystem> make_writing_file_system(ByteBuffer& file) {
  return std::make_unique<WritingFileSystem>(file);
}

}  // namespace lakelet
