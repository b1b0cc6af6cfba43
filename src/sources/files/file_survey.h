// Surveys several files together, so that the result does not depend on their order.
#pragma once

#include "formats/file_reader.h"
#include "sources/files/file_changes.h"

namespace lakelet {

struct FileSurvey {
  Shape row{};
  Notices notices{};
  /// By the file's name, for those that have a column.
  std::map<std::string, duckdb::case_insensitive_set_t> columns{};
};

/// Is told the name of each file before it is read.
using FileProgress = std::function<void(const std::string&)>;

/// None if a file that shows no decimal mark could not follow those before it, or was misled by them.
std::optional<FileSurvey> try_survey(const ReadingContext& context, std::span<ComparedFile* const> files,
                                     const FileProgress& progress);

/// In that case, goes through the files again with all that they have shown.
FileSurvey survey_files(const ReadingContext& context, std::span<ComparedFile* const> files,
                        const FileProgress& progress);

}  // namespace lakelet
