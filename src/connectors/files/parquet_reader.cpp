// Reads a user's Parquet file. It is opened directly and not through read_parquet, which takes a name for a glob.
#include <numeric>
#include <parquet_reader.hpp>

#include "columnar/column_matcher.h"
#include "columnar/file_system.h"
#include "connectors/files/format_reader.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

class ParquetReader final : public FormatReader {
 public:
  ParquetReader(const ReadingContext& context, const SourceFile& file)
      : context_(context.workspace.context), settings_(context.settings), file_(file), opened_(file.open()) {
    naming_file([&] { reader_.emplace(context_, file_to_read(*opened_), duckdb::ParquetOptions(context_)); });
  }

  Shape survey(Notices& /*notices*/) override {
    Shape row;
    for (const auto& column : reader_->columns) {
      Shape& shape = row.member(column.name);
      if (column.type.id() != LogicalTypeId::SQLNULL) shape.stated.push_back({column.type, file_.name});
    }
    return row;
  }

  void read(const Fields& columns, const RowVisitor& visit) override {
    if (reader_->NumRows() == 0) return;
    Fields own;
    for (const auto& column : reader_->columns) {
      reader_->column_ids.push_back(duckdb::MultiFileLocalColumnId(own.size()));
      reader_->column_indexes.emplace_back(own.size());
      own.push_back({0, column.name, column.type});
    }
    duckdb::vector<idx_t> row_groups(reader_->NumRowGroups());
    std::iota(row_groups.begin(), row_groups.end(), 0);
    duckdb::ParquetReaderScanState state{};
    naming_file([&] { reader_->InitializeScan(context_, state, std::move(row_groups)); });

    ColumnMatcher matcher(context_, own, columns, settings_.name);
    OwnedChunk stored(types_of(own));
    std::vector<std::uint64_t> numbers;
    for (std::uint64_t done = 0; next(state, stored); done += stored.size()) {
      if (stored.size() == 0) continue;
      numbers.resize(stored.size());
      std::iota(numbers.begin(), numbers.end(), done + 1);
      DataChunk* rows = nullptr;
      naming_file([&] { rows = &matcher.match(stored); });
      visit(*rows, numbers);
    }
  }

 private:
  bool next(duckdb::ParquetReaderScanState& state, DataChunk& rows) {
    bool more = false;
    rows.Reset();
    naming_file(
        [&] { more = reader_->Scan(context_, state, rows).GetResultType() != duckdb::AsyncResultType::FINISHED; });
    return more;
  }

  void naming_file(const std::function<void()>& work) const {
    try {
      work();
    } catch (const InvalidInputError& error) {
      throw InvalidInputError(fmt::format("{}: {}", file_.name, error.what()),
                              "fix the value, or " + settings_.advice({{"types"}}));
    } catch (const duckdb::OutOfMemoryException&) {
      throw;
    } catch (const StorageError&) {
      throw;
    } catch (const std::exception& error) {
      throw InvalidInputError(
          fmt::format("{} cannot be read as Parquet: {}", file_.name, describe_reading_error(error, file_.name)),
          "copy or write it again, or wait until it is complete");
    }
  }

  duckdb::ClientContext& context_;
  const FileSettings& settings_;
  const SourceFile& file_;
  std::unique_ptr<ObjectReader> opened_;
  std::optional<duckdb::ParquetReader> reader_;
};

}  // namespace

std::unique_ptr<FormatReader> open_parquet_reader(const ReadingContext& context, const SourceFile& file) {
  return std::make_unique<ParquetReader>(context, file);
}

}  // namespace lakelet
