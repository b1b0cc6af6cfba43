#include "columnar/parquet/parquet_footer.h"

#include <duckdb/storage/caching_file_system.hpp>
#include <parquet_reader.hpp>

#include "columnar/parquet/pages/page.h"

namespace lakelet {
namespace {

using duckdb_parquet::FileMetaData;

/// DuckDB descends a schema by recursion, and keeps a value's levels in one byte.
void check_depth(const FileMetaData& metadata) {
  constexpr std::size_t most_levels = 250;
  std::vector<std::int32_t> children_left;
  for (const duckdb_parquet::SchemaElement& element : metadata.schema) {
    while (!children_left.empty() && children_left.back() == 0) children_left.pop_back();
    if (!children_left.empty()) --children_left.back();
    if (element.num_children > 0) children_left.push_back(element.num_children);
    if (children_left.size() > most_levels) throw duckdb::IOException("its schema has over %d levels", most_levels);
  }
}

ParquetColumn describe(const FileMetaData& metadata, const duckdb::ParquetColumnSchema& schema) {
  ParquetColumn column{schema.name, std::nullopt, schema.type, {}, schema.column_index};
  // A list or a map is several elements of the schema, and its id is that of the outermost.
  for (const duckdb::optional_idx element : {schema.schema_index, schema.parent_schema_index}) {
    if (!element.IsValid() || !metadata.schema[element.GetIndex()].__isset.field_id) continue;
    column.id = metadata.schema[element.GetIndex()].field_id;
  }
  for (const duckdb::ParquetColumnSchema& child : schema.children) column.parts.push_back(describe(metadata, child));
  if (!column.parts.empty()) column.chunk = column.parts[0].chunk;
  if (schema.schema_type != duckdb::ParquetColumnSchemaType::COLUMN) column.parts.clear();
  return column;
}

}  // namespace

FileMetaData read_parquet_metadata(ClientContext& context, const duckdb::OpenFileInfo& file) {
  const auto handle = duckdb::FileSystem::GetFileSystem(context).OpenFile(file, duckdb::FileFlags::FILE_FLAGS_READ);
  const std::uint64_t size_bytes = handle->GetFileSize();
  // A file ends with the size of its footer and a magic number, and starts with that number too.
  constexpr std::size_t magic_bytes = 4;
  Bytes tail(sizeof(std::uint32_t) + magic_bytes, '\0');
  if (size_bytes >= tail.size() + magic_bytes) handle->Read(tail.data(), tail.size(), size_bytes - tail.size());
  if (tail.ends_with("PARE")) throw duckdb::IOException("it is encrypted");
  if (!tail.ends_with("PAR1")) throw duckdb::IOException("it is not a Parquet file, or is cut short");
  const auto footer_bytes = load<std::uint32_t>(tail.data());
  if (footer_bytes > size_bytes - tail.size() - magic_bytes) throw duckdb::IOException("its footer is cut short");

  Bytes footer(footer_bytes, '\0');
  handle->Read(footer.data(), footer.size(), size_bytes - tail.size() - footer.size());
  FileMetaData metadata;
  if (!try_read_thrift(footer, metadata)) {
    throw duckdb::IOException("its footer is damaged, or has a codec, an encoding or a type that is not known");
  }
  check_depth(metadata);
  return metadata;
}

std::optional<ByteView> footer_value(const FileMetaData& metadata, ByteView key) {
  const auto found = std::ranges::find(metadata.key_value_metadata, key, &duckdb_parquet::KeyValue::key);
  return found == metadata.key_value_metadata.end() ? std::nullopt : std::optional<ByteView>(found->value);
}

ParquetFooter::ParquetFooter(ClientContext& context, const duckdb::OpenFileInfo& file, FileMetaData metadata) {
  // The generated classes cannot be moved.
  auto owned = make_uniq<FileMetaData>();
  swap(*owned, metadata);
  for (const duckdb_parquet::RowGroup& group : owned->row_groups) {
    if (group.num_rows < 0 || group.columns.size() != owned->row_groups[0].columns.size()) {
      throw duckdb::IOException("its footer is damaged");
    }
    row_group_starts.push_back(rows() + static_cast<std::uint64_t>(group.num_rows));
  }
  duckdb::CachingFileSystem files = duckdb::CachingFileSystem::Get(context);
  const auto handle = files.OpenFile(file, duckdb::FileFlags::FILE_FLAGS_READ);
  auto geometry = duckdb::GeoParquetFileMetadata::TryRead(*owned, context);
  parsed = duckdb::make_shared_ptr<duckdb::ParquetFileMetadataCache>(
      std::move(owned), *handle, std::move(geometry), make_uniq<duckdb_parquet::FileCryptoMetaData>(), 0);
  const duckdb::ParquetReader reader(context, file, duckdb::ParquetOptions(), parsed);
  for (const auto& column : reader.root_schema->children) columns.push_back(describe(*parsed->metadata, column));
}

const FileMetaData& ParquetFooter::metadata() const { return *parsed->metadata; }

std::size_t ParquetFooter::memory_bytes() const {
  std::size_t size_bytes = parsed->GetEstimatedCacheMemory().GetIndex();
  for (const auto& group : metadata().row_groups) size_bytes += group.columns.size() * sizeof(group.columns[0]);
  return size_bytes;
}

}  // namespace lakelet
