// Surveys several files together, so that the result does not depend on their order.
#pragma once

#include "formats/file_reader.h"
#include "query/database.h"
#include "sources/files/file_changes.h"

namespace lakelet {

struct FileSurvey {
  Shape row{};
  Notices notices{};
  /// The names of each file's columns, by the file's name. A file without any is not listed.
  std::map<std::string, duckdb::case_insensitive_set_t> columns{};
};

/// Surveys the files in one pass. A file that shows no decimal mark takes that of the files before it. Returns nothing
/// if such a file could not be read that way, or if a later file showed the mark to be wrong.
std::optional<FileSurvey> try_survey(Database& database, const ReadingContext& context,
                                     std::span<ComparedFile* const> files);

/// Like `try_survey`, but where that gives up, it makes a second pass with all the marks that the files have shown.
FileSurvey survey_files(Database& database, const ReadingContext& context, std::span<ComparedFile* const> files);

}  // namespace lakelet
