// Times of day and offsets from UTC as people write them.
#pragma once

#include <optional>

#include "base/bytes.h"

namespace lakelet {

/// A time of day, as a clock shows it.
struct Clock {
  std::int64_t micros = 0;
  /// The nanoseconds beyond the microsecond, from 0 to 999.
  std::int32_t nanos = 0;
  /// The fraction of the second needs this many digits. Those after the ninth are not kept.
  std::uint16_t places = 0;
  std::optional<std::int32_t> offset_seconds{};
};

constexpr std::uint16_t microsecond_places = 6;
constexpr std::uint16_t nanosecond_places = 9;

/// Takes a time such as 08:00, 8:00:00.5 pm, 8 PM or 08:00:00 +0100 from the front of the text.
std::optional<Clock> take_clock(ByteView& text);

/// Like `take_clock`, but for ISO 8601's basic form, 080000 or 080000Z.
std::optional<Clock> take_basic_clock(ByteView& text);

/// Parses a time of day. None unless all of the text is a time without an offset.
std::optional<Clock> parse_time_of_day(ByteView text);

}  // namespace lakelet
