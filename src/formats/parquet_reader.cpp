// Gives the columns of a user's Parquet file to a survey, and its rows in the columns of a table.
#include <numeric>

#include "columnar/column_matcher.h"
#include "columnar/parquet/parquet_input.h"
#include "formats/format_reader.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

class ParquetFormatReader final : public FormatReader {
 public:
  ParquetFormatReader(const ReadingContext& context, const SourceFile& file)
      : context_(context),
        file_(file),
        misfit_hint_("fix the value, or " + context.settings.advice({{"types"}})),
        input_(context.workspace.context, file.open(), {.name = file.name, .misfit_hint = misfit_hint_}) {}

  Shape survey(Notices& /*notices*/) override {
    input_.fit_types_to_values();
    Shape row;
    for (const ParquetColumn& column : input_.columns()) {
      Shape& shape = row.member(column.name);
      if (column.type.id() != LogicalTypeId::SQLNULL) shape.stated.push_back({column.type, file_.name});
    }
    return row;
  }

  void read(const Fields& columns, const RowVisitor& visit) override {
    if (input_.rows() == 0 || input_.columns().empty()) return;
    input_.fit_types_to(columns);
    ColumnMatcher matcher(context_.workspace.context, input_.fields(), columns, context_.settings.name);
    input_.start();
    std::vector<std::uint64_t> numbers;
    for (std::uint64_t done = 0; DataChunk* stored = input_.next(); done += numbers.size()) {
      numbers.resize(stored->size());
      std::iota(numbers.begin(), numbers.end(), done + 1);
      visit(match(matcher, *stored), numbers);
    }
  }

 private:
  DataChunk& match(ColumnMatcher& matcher, DataChunk& stored) const {
    try {
      return matcher.match(stored);
    } catch (const InvalidInputError& error) {
      throw InvalidInputError(fmt::format("{}: {}", file_.name, error.what()), misfit_hint_);
    }
  }

  const ReadingContext& context_;
  const SourceFile& file_;
  std::string misfit_hint_;
  ParquetInput input_;
};

}  // namespace

std::unique_ptr<FormatReader> open_parquet_reader(const ReadingContext& context, const SourceFile& file) {
  return std::make_unique<ParquetFormatReader>(context, file);
}

}  // namespace lakelet
