#include "connectors/delta/parquet.h"

#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <parquet_reader.hpp>
#include <parquet_writer.hpp>

#include "base/errors.h"
#include "columnar/twin_numbers.h"

namespace lakelet::delta {
namespace {

using duckdb::FileHandle;
using duckdb::FileOpener;
using duckdb::FileOpenFlags;
using duckdb::optional_ptr;

// DuckDB remembers every path that it has opened, so all files share one and are told apart by an option.
constexpr const char* shared_path = "lakelet://object";
constexpr const char* object_option = "lakelet_object";

struct ObjectHandle final : FileHandle {
  ObjectHandle(duckdb::FileSystem& system, FileOpenFlags open_flags, const ObjectReader* reader)
      : FileHandle(system, shared_path, open_flags), object(reader) {}
  void Close() override {}

  const ObjectReader* object;
};

class ObjectFileSystem final : public duckdb::FileSystem {
 public:
  std::string GetName() const override { return "lakelet"; }
  bool CanHandleFile(const std::string& path) override { return path == shared_path; }
  bool CanSeek() override { return true; }
  bool OnDiskFile(FileHandle& /*handle*/) override { return true; }
  duckdb::timestamp_t GetLastModifiedTime(FileHandle& /*handle*/) override { return duckdb::timestamp_t(0); }
  std::int64_t GetFileSize(FileHandle& handle) override {
    return static_cast<std::int64_t>(handle.Cast<ObjectHandle>().object->size_bytes());
  }
  void Read(FileHandle& handle, void* out, std::int64_t size_bytes, idx_t offset) override {
    handle.Cast<ObjectHandle>().object->read(offset, static_cast<std::size_t>(size_bytes), static_cast<char*>(out));
  }
  using FileSystem::Read;

 protected:
  bool SupportsOpenFileExtended() const override { return true; }
  duckdb::unique_ptr<FileHandle> OpenFileExtended(const duckdb::OpenFileInfo& file, FileOpenFlags flags,
                                                  optional_ptr<FileOpener> /*opener*/) override {
    const std::uintptr_t object = file.extended_info->options.at(object_option).GetPointer();
    return duckdb::make_uniq<ObjectHandle>(*this, flags, std::bit_cast<const ObjectReader*>(object));
  }
};

class BytesFileSystem final : public duckdb::FileSystem {
 public:
  std::string GetName() const override { return "lakelet"; }
  duckdb::unique_ptr<FileHandle> OpenFile(const std::string& /*path*/, FileOpenFlags flags,
                                          optional_ptr<FileOpener> /*opener*/) override {
    return duckdb::make_uniq<ObjectHandle>(*this, flags, nullptr);
  }
  std::int64_t Write(FileHandle& /*handle*/, void* bytes, std::int64_t size_bytes) override {
    written.append(static_cast<const char*>(bytes), static_cast<std::size_t>(size_bytes));
    return size_bytes;
  }
  using FileSystem::Write;
  std::int64_t GetFileSize(FileHandle& /*handle*/) override { return static_cast<std::int64_t>(written.size()); }

  Bytes written;
};

template <class Work>
void blaming_file(const std::string& address, Work work) {
  try {
    work();
  } catch (const LakeletError&) {
    throw;
  } catch (const duckdb::OutOfMemoryException&) {
    throw;
  } catch (const std::exception& error) {
    std::string problem = duckdb::StringUtil::Replace(duckdb::ErrorData(error).RawMessage(), shared_path, address);
    throw_damaged(address, "it cannot be read as Parquet: " + problem);
  }
}

}  // namespace

duckdb::unique_ptr<duckdb::FileSystem> make_object_file_system() { return duckdb::make_uniq<ObjectFileSystem>(); }

struct ParquetInput::Reading {
  Reading(duckdb::ClientContext& context, const duckdb::OpenFileInfo& file)
      : reader(context, file, duckdb::ParquetOptions()) {}

  duckdb::ParquetReader reader;
  duckdb::ParquetReaderScanState state{};
  DataChunk chunk;
  std::uint64_t rows_left = 0;
};

ParquetInput::ParquetInput(duckdb::ClientContext& context, const DeltaFolder& folder, const std::string& key)
    : context_(context), address_(folder.store().address(key)), object_(folder.open(key)) {
  duckdb::OpenFileInfo file(shared_path);
  file.extended_info = duckdb::make_shared_ptr<duckdb::ExtendedOpenFileInfo>();
  file.extended_info->options[object_option] = duckdb::Value::POINTER(std::bit_cast<std::uintptr_t>(object_.get()));
  blaming_file(address_, [&] { reading_ = std::make_unique<Reading>(context, file); });
}

ParquetInput::~ParquetInput() = default;

const duckdb::vector<StoredColumn>& ParquetInput::columns() const { return reading_->reader.columns; }

std::uint64_t ParquetInput::rows() const { return reading_->reader.NumRows(); }

void ParquetInput::start(const std::vector<idx_t>& columns,
                         const std::function<bool(std::uint64_t, std::uint64_t)>& wanted) {
  duckdb::ParquetReader& reader = reading_->reader;
  Types types;
  const auto select = [&](idx_t column, const LogicalType& type) {
    reader.column_ids.push_back(duckdb::MultiFileLocalColumnId(column));
    reader.column_indexes.emplace_back(column);
    types.push_back(type);
  };
  for (const idx_t column : columns) select(column, reader.columns[column].type);
  reader.AddVirtualColumn(duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
  select(reader.columns.size(), LogicalType::BIGINT);
  reading_->chunk.Initialize(context_, types);

  duckdb::vector<idx_t> row_groups;
  std::uint64_t first = 0;
  for (idx_t i = 0; i < reader.NumRowGroups(); ++i) {
    const auto rows = static_cast<std::uint64_t>(reader.GetFileMetadata()->row_groups[i].num_rows);
    if (rows != 0 && (!wanted || wanted(first, first + rows - 1))) {
      row_groups.push_back(i);
      reading_->rows_left += rows;
    }
    first += rows;
  }
  if (first != rows()) throw_damaged(address_, "its row groups do not add up to its rows");
  blaming_file(address_, [&] { reader.InitializeScan(context_, reading_->state, std::move(row_groups)); });
}

DataChunk* ParquetInput::next() {
  if (reading_->rows_left == 0) return nullptr;
  DataChunk& chunk = reading_->chunk;
  blaming_file(address_, [&] {
    do {
      chunk.Reset();
      const auto outcome = reading_->reader.Scan(context_, reading_->state, chunk).GetResultType();
      if (outcome == duckdb::AsyncResultType::FINISHED) throw_damaged(address_, "it ends before its last row");
    } while (chunk.size() == 0);
  });
  reading_->rows_left -= chunk.size();
  return &chunk;
}

Bytes encode_parquet(duckdb::ClientContext& context, const duckdb::vector<std::string>& names,
                     duckdb::ColumnDataCollection& rows) {
  constexpr idx_t dictionary_page_bytes = 1 << 20;
  const duckdb::optional_idx dictionary_limit = has_twin(rows) ? duckdb::optional_idx(0) : duckdb::optional_idx();
  BytesFileSystem file;
  duckdb::ParquetWriter writer(context, file, shared_path, rows.Types(), names,
                               duckdb_parquet::CompressionCodec::SNAPPY, duckdb::ChildFieldIDs(),
                               duckdb::ShreddingType(), {}, nullptr, dictionary_limit, dictionary_page_bytes,
                               /*enable_bloom_filters=*/false, 0.01, /*compression_level=*/0,
                               duckdb::ParquetVersion::V1, duckdb::GeoParquetVersion::NONE);
  duckdb::unique_ptr<duckdb::ParquetWriteTransformData> transform;
  writer.Flush(rows, transform);
  writer.Finalize();
  return std::move(file.written);
}

}  // namespace lakelet::delta
