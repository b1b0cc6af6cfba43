// Surveys a JSON file. It goes through the file again if it finds keys that differ only in letter case, or the order of
// a column's days and months.
#pragma once

#include "formats/file_reader.h"

namespace lakelet {

/// Returns the shape of the file's rows, and leaves its layout in the context.
Shape survey_json(const ReadingContext& context, const SourceFile& file, Notices& notices);

}  // namespace lakelet
