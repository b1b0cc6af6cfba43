#include "sources/files/file_survey.h"

#include "lakelet/error.h"

namespace lakelet {
namespace {

void add_to_survey(Database& database, const ReadingContext& context, ComparedFile& one, FileSurvey& survey) {
  database.report_progress("reading " + one.file.name);
  Shape own;
  read_unchanged(one.file, one.content, context.workspace.cancellation,
                 [&] { own = survey_file(context, one.file, survey.notices); });
  survey.row.merge(own);
  for (const Shape& column : own.members) survey.columns[one.file.name].insert(column.name);
}

}  // namespace

std::optional<FileSurvey> try_survey(Database& database, const ReadingContext& context,
                                     std::span<ComparedFile* const> files) {
  const auto known_columns = context.known_columns;
  const Shape known_keys = context.known_keys;
  FileSurvey survey;
  bool has_doubt = false;
  for (ComparedFile* one : files) {
    const std::size_t follow_count = context.decimal_marks.follow_count();
    try {
      add_to_survey(database, context, *one, survey);
    } catch (const InvalidInputError&) {
      if (context.decimal_marks.follow_count() == follow_count) throw;
      has_doubt = true;
    }
  }
  if (!has_doubt && !context.decimal_marks.needs_resurvey()) return survey;
  context.known_columns = known_columns;
  context.known_keys = known_keys;
  return std::nullopt;
}

FileSurvey survey_files(Database& database, const ReadingContext& context, std::span<ComparedFile* const> files) {
  if (std::optional<FileSurvey> survey = try_survey(database, context, files)) return std::move(*survey);
  FileSurvey survey;
  for (ComparedFile* one : files) add_to_survey(database, context, *one, survey);
  return survey;
}

}  // namespace lakelet
