// Spells the numbers, dates and times that a sheet stores, as a CSV file would best have them.
#pragma once

#include "formats/xlsx/number_format.h"

namespace lakelet::xlsx {

struct StoredValue {
  std::string text;
  /// A duration is spelled like a time, as 37:00:00 or -01:30:00.
  bool is_duration = false;
};

/// Spells a cell of the type "n". Times are rounded to the millisecond, which is as fine as Excel keeps them: the
/// digits beyond are those of a binary fraction of a day. What is not a number stays as it is.
StoredValue spell_stored_number(ByteView stored, const NumberFormat& format, bool counts_from_1904);

/// Spells a cell of the type "d", which holds a date, a time or a duration of ISO 8601.
StoredValue spell_stored_iso(ByteView stored);

}  // namespace lakelet::xlsx
