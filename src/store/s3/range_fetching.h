// Brings announced ranges of objects on S3 into the cache, with as few requests as wastes little, and many at once.
#pragma once

#include "store/s3/reader.h"

namespace lakelet {

struct AnnouncedObject {
  std::unique_ptr<const S3Reader> reader;
  /// They may come in any order, overlap, and reach past the object's end.
  std::vector<ObjectSpan> ranges;
};

/// Fetches what the cache lacks of those ranges, up to as much as it can hold until they are read.
void fetch_ranges(S3ReadContext& context, const std::vector<AnnouncedObject>& objects);

}  // namespace lakelet
