// The Arrow types that have no children: numbers, times, text and bytes.
#pragma once

#include "columnar/arrow/arrow_column.h"

namespace lakelet {

/// UnsupportedError for a format that it does not know.
ArrowColumnPtr make_arrow_scalars(duckdb::ClientContext& context, const ArrowSchema& type);

}  // namespace lakelet
