// Gives DuckDB chunks to a user as an Arrow stream.
#pragma once

#include "columnar/field.h"
#include "lakelet/result.h"

namespace lakelet {

/// One pass over some rows.
class ChunkStream {
 public:
  virtual ~ChunkStream() = default;

  /// The context in which the rows are converted. It must have an open transaction.
  virtual ClientContext& context() = 0;
  /// Gives the next rows, which are valid until the next call, or null at the end.
  virtual DataChunk* next() = 0;
};

/// The stream fails with an InvalidInputError at a value that its Arrow type cannot hold.
ArrowStream write_arrow(std::unique_ptr<ChunkStream> chunks, const Fields& fields, ArrowTypes types,
                        std::size_t batch_rows);

}  // namespace lakelet
