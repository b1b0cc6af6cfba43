#include "base/tuning.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "lakelet/error.h"

namespace lakelet {
namespace {

struct Setting {
  std::string_view name;
  std::uint64_t Tuning::* member;
  std::uint64_t least;
};

constexpr std::array settings{
    Setting{"record_bytes", &Tuning::record_bytes, 0},
    Setting{"packed_rows", &Tuning::packed_rows, 0},
    Setting{"row_group_rows", &Tuning::row_group_rows, 1},
    Setting{"page_rows", &Tuning::page_rows, 1},
    Setting{"fragment_rows", &Tuning::fragment_rows, 1},
    Setting{"block_bytes", &Tuning::block_bytes, 1},
    Setting{"segment_bytes", &Tuning::segment_bytes, 1},
    Setting{"merge_fan_in", &Tuning::merge_fan_in, 2},
    Setting{"merge_step_bytes", &Tuning::merge_step_bytes, 1},
    Setting{"buffer_bytes", &Tuning::buffer_bytes, 1},
    Setting{"sort_bytes", &Tuning::sort_bytes, 1},
    Setting{"image_rows", &Tuning::image_rows, 0},
    Setting{"replan_rows", &Tuning::replan_rows, 0},
    Setting{"lookup_rows", &Tuning::lookup_rows, 0},
    Setting{"fetch_rows", &Tuning::fetch_rows, 0},
    Setting{"parallel_entries", &Tuning::parallel_entries, 1},
    Setting{"checkpoint_commits", &Tuning::checkpoint_commits, 1},
    Setting{"lease_milliseconds", &Tuning::lease_milliseconds, 1},
    Setting{"patience_milliseconds", &Tuning::patience_milliseconds, 0},
    Setting{"priority_milliseconds", &Tuning::priority_milliseconds, 1},
    Setting{"upkeep_commits", &Tuning::upkeep_commits, 1},
    Setting{"quick_milliseconds", &Tuning::quick_milliseconds, 0},
    Setting{"poll_microseconds", &Tuning::poll_microseconds, 0},
};

bool apply(std::string_view item, Tuning& tuning) {
  const std::size_t equals = item.find('=');
  const auto* setting = std::ranges::find(settings, item.substr(0, equals), &Setting::name);
  if (equals == std::string_view::npos || setting == settings.end()) return false;
  const char* end = item.data() + item.size();
  const auto parsed = std::from_chars(item.data() + equals + 1, end, tuning.*setting->member);
  return parsed.ec == std::errc{} && parsed.ptr == end && tuning.*setting->member >= setting->least;
}

}  // namespace

Tuning Tuning::parse(std::string_view text) {
  Tuning tuning;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(','));
    if (!apply(item, tuning)) {
      throw InvalidInputError(fmt::format("LAKELET_TUNING has the invalid entry \"{}\"", item),
                              "unset the variable, or write name=number with a name from src/base/tuning.h");
    }
    text.remove_prefix(std::min(text.size(), item.size() + 1));
  }
  return tuning;
}

}  // namespace lakelet
