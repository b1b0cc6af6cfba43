#include "connectors/delta/new_files.h"

#include "base/concurrency/call_scope.h"
#include "columnar/parquet/duckdb_writer.h"
#include "connectors/delta/file_statistics.h"
#include "lakelet/error.h"

namespace lakelet::delta {
namespace {

Types with_change_type(Types types) {
  types.emplace_back(LogicalType::VARCHAR);
  return types;
}

}  // namespace

std::int64_t now_milliseconds(const Environment& environment) {
  return std::chrono::floor<std::chrono::milliseconds>(environment.now()).time_since_epoch().count();
}

NewFiles::NewFiles(DeltaFolder& folder, ClientContext& context, const Fields& fields)
    : folder_(folder),
      context_(context),
      fields_(fields),
      limits_(folder.environment().tuning),
      encoded_(types_of(fields)),
      rows_(duckdb::Allocator::DefaultAllocator(), types_of(fields)),
      changes_(duckdb::Allocator::DefaultAllocator(), with_change_type(types_of(fields))) {}

NewFiles::~NewFiles() {
  if (are_kept) return;
  try {
    for (const std::string& key : keys_) {
      const CleanUpScope cleaning_up;
      folder_.store().remove(key);
    }
  } catch (const LakeletError&) {
    return;  // No commit names them, so a full VACUUM takes them.
  }
}

FileAction NewFiles::store(const std::string& prefix, ColumnDataCollection& rows) {
  auto names = names_of(fields_);
  names.resize(rows.ColumnCount(), "_change_type");
  const ByteBuffer bytes = encode_parquet(context_, names, rows);
  const std::string& key = keys_.emplace_back(prefix + folder_.environment().new_id() + ".snappy.parquet");
  const std::unique_ptr<ObjectWriter> writer = folder_.store().put(key);
  writer->append(bytes.view());
  writer->finish();
  return {.path = key, .size_bytes = bytes.size(), .milliseconds = now_milliseconds(folder_.environment())};
}

void NewFiles::add_row(ByteView key) {
  if (key_bytes_ == 0) first_key_ = key;
  last_key_ = key;
  key_bytes_ += key.size();
  add_row_of_key(key, encoded_);
  if (encoded_.full()) rows_.Append(encoded_.decode());
  if (rows_.Count() + encoded_.size() >= limits_.rows || key_bytes_ >= limits_.key_bytes) end_file();
}

void NewFiles::end_file() {
  if (encoded_.size() != 0) rows_.Append(encoded_.decode());
  if (rows_.Count() == 0) return;
  std::string statistics = describe_rows(fields_, rows_);
  KeyRange range = KeyRange::between(first_key_, last_key_);
  range.rows = rows_.Count();
  range.key_bytes = std::exchange(key_bytes_, 0);
  FileAction file = store("part-", rows_);
  file.statistics = std::move(statistics);
  range.tag(file);
  data_files_.push_back(std::make_shared<const FileAction>(std::move(file)));
}

void NewFiles::add_changes(DataChunk& rows, const char* change_type) {
  constexpr idx_t most_bytes = 16 << 20;
  BorrowedChunk typed(rows, rows.ColumnCount());
  typed.data.emplace_back(duckdb::Value(change_type));
  changes_.Append(typed);
  if (changes_.SizeInBytes() >= most_bytes) end_changes();
}

void NewFiles::end_changes() {
  if (changes_.Count() == 0) return;
  change_files_.push_back(std::make_shared<const FileAction>(store("_change_data/cdc-", changes_)));
}

}  // namespace lakelet::delta
