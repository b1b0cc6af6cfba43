#include "columnar/file_system.h"

namespace lakelet {
namespace {

using duckdb::FileHandle;
using duckdb::FileOpener;
using duckdb::FileOpenFlags;
using duckdb::optional_ptr;

// DuckDB remembers every path that it has opened, so all files share one and are told apart by an option.
constexpr const char* shared_path = "lakelet://fragment";
constexpr const char* reader_option = "lakelet_reader";

struct Handle : FileHandle {
  using FileHandle::FileHandle;
  void Close() override {}
};

struct ReadingHandle final : Handle {
  ReadingHandle(duckdb::FileSystem& system, FileOpenFlags open_flags, CheckedFileReader file)
      : Handle(system, shared_path, open_flags), reader(std::move(file)) {}

  CheckedFileReader reader;
};

class ReadingFileSystem final : public duckdb::FileSystem {
 public:
  std::string GetName() const override { return "lakelet"; }
  bool CanHandleFile(const std::string& path) override { return path == shared_path; }
  bool CanSeek() override { return true; }
  bool OnDiskFile(FileHandle& /*handle*/) override { return true; }
  duckdb::timestamp_t GetLastModifiedTime(FileHandle& /*handle*/) override { return duckdb::timestamp_t(0); }
  std::int64_t GetFileSize(FileHandle& handle) override {
    return static_cast<std::int64_t>(handle.Cast<ReadingHandle>().reader.size_bytes());
  }
  void Read(FileHandle& handle, void* out, std::int64_t size_bytes, idx_t offset) override {
    handle.Cast<ReadingHandle>().reader.read(offset, static_cast<std::size_t>(size_bytes), static_cast<char*>(out));
  }
  using FileSystem::Read;

 protected:
  bool SupportsOpenFileExtended() const override { return true; }
  duckdb::unique_ptr<FileHandle> OpenFileExtended(const duckdb::OpenFileInfo& file, FileOpenFlags flags,
                                                  optional_ptr<FileOpener> /*opener*/) override {
    if (!file.extended_info || !file.extended_info->options.contains(reader_option)) {
      throw duckdb::IOException("No files found that match the pattern \"%s\"", file.path);
    }
    const auto* reader =
        std::bit_cast<const CheckedFileReader*>(file.extended_info->options[reader_option].GetPointer());
    return duckdb::make_uniq<ReadingHandle>(*this, flags, *reader);
  }
};

class WritingFileSystem final : public duckdb::FileSystem {
 public:
  explicit WritingFileSystem(ByteBuffer& file) : file_(file) {}

  std::string GetName() const override { return "lakelet"; }
  duckdb::unique_ptr<FileHandle> OpenFile(const std::string& path, FileOpenFlags flags,
                                          optional_ptr<FileOpener> /*opener*/) override {
    return duckdb::make_uniq<Handle>(*this, path, flags);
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

duckdb::unique_ptr<duckdb::FileSystem> make_reading_file_system() { return duckdb::make_uniq<ReadingFileSystem>(); }

duckdb::OpenFileInfo file_to_read(const CheckedFileReader& reader) {
  duckdb::OpenFileInfo file(shared_path);
  file.extended_info = duckdb::make_shared_ptr<duckdb::ExtendedOpenFileInfo>();
  file.extended_info->options[reader_option] = duckdb::Value::POINTER(std::bit_cast<std::uintptr_t>(&reader));
  return file;
}

std::unique_ptr<duckdb::FileSystem> make_writing_file_system(ByteBuffer& file) {
  return std::make_unique<WritingFileSystem>(file);
}

}  // namespace lakelet
