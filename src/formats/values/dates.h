// Dates as people write them.
#pragma once

#include "columnar/duckdb.h"
#include "formats/values/clock_times.h"

namespace lakelet {

enum class DayOrder : std::uint8_t { unknown, day_first, month_first, year_first };

/// A set of orders, with a bit for each.
using DayOrders = std::uint8_t;
constexpr DayOrders any_day_order = 0xFF;
constexpr DayOrders only(DayOrder order) { return static_cast<DayOrders>(1U << static_cast<unsigned>(order)); }

/// The one order in the set; unknown if it has several or none.
DayOrder sole_order(DayOrders orders);

/// A day, with or without a time.
struct Moment {
  duckdb::date_t day{};
  std::optional<Clock> clock{};

  /// The moment as a timestamp, without the clock's `nanos`. It is converted to UTC if it has an offset.
  duckdb::timestamp_t timestamp() const;
};

/// A date that has been taken apart, before it is known which of its numbers is the day.
struct WrittenDate {
  struct Part {
    int number = 0;
    /// How many digits were written. 0 for the name of a month.
    std::size_t digits = 0;
  };

  std::array<Part, 3> parts{};
  /// The order is known if the year is first and in full, or if the month has a name.
  DayOrder order = DayOrder::unknown;
  /// The weekday that the text names, from 1 for Monday. 0 if it names none.
  int weekday = 0;
  std::optional<Clock> clock{};
  /// Whether it is as likely the number of a release, as 2024.1.3 is.
  bool may_be_version = false;

  bool has_short_year() const { return parts[0].digits != 4 && parts[2].digits != 4; }
  /// The orders in which the parts are a day of the calendar, in some century.
  DayOrders fitting_orders() const;
  /// The day that the parts mean, in the order `assumed` if `order` is unknown. None if both are unknown and that
  /// matters, if there is no such day, or if the year has two digits and `full_year` does not place it.
  std::optional<Moment> resolve(DayOrder assumed, std::optional<std::uint64_t> century) const;
};

/// Takes a date apart. None unless all of the text is one, perhaps with a weekday, a time and an offset from UTC.
std::optional<WrittenDate> split_date(ByteView text);

/// Places a year in the hundred that starts at `century`. Without that, only where Excel and strptime agree.
std::optional<int> full_year(int two_digits, std::optional<std::uint64_t> century);

/// What is wrong with a strptime format; empty if nothing is.
std::string check_time_format(const std::string& format);

}  // namespace lakelet
