// The Arrow types that have no children: numbers, times, text and bytes.
#pragma once

#include "columnar/arrow/arrow_column.h"

namespace lakelet {

/// Makes the reader of an Arrow type that has no children. Throws UnsupportedError for an unknown format.
ArrowColumnPtr make_arrow_scalars(ClientContext& context, const ArrowSchema& type);

}  // namespace lakelet
