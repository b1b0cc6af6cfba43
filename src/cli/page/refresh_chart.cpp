#include "cli/page/refresh_chart.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "cli/text.h"
#include "lakelet/report.h"

namespace lakelet::cli {

Html render_refresh_chart(const std::vector<RefreshInfo>& refreshes) {
  if (refreshes.empty()) return markup(R"(<p class="faint">None is among the recent commits.</p>)");
  constexpr double left = 52;
  constexpr double right = 470;
  constexpr double top = 10;
  constexpr double bottom = 110;
  // A first build can take a thousand times as long as a refresh, so the scale is logarithmic.
  const auto power_of = [](const RefreshInfo& one) { return std::log10(std::max(one.seconds, 0.00011)); };
  const auto [least, most] = std::ranges::minmax(refreshes | std::views::transform(power_of));
  const int lowest = static_cast<int>(std::floor(least - 0.04));
  const int highest = std::max(static_cast<int>(std::ceil(most)), lowest + 1);
  const auto y_of = [&](double power) { return bottom - (bottom - top) * (power - lowest) / (highest - lowest); };

  Html chart;
  for (int power = lowest; power <= highest; ++power) {
    chart +=
        markup(R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{4:.1f}" text-anchor="end">{5}</text>)",
               left, y_of(power), right, left - 6, y_of(power) + 4, format_duration(std::pow(10.0, power)));
  }
  const double step = std::min(24.0, (right - left) / static_cast<double>(refreshes.size()));
  double x = left;
  for (const RefreshInfo& one : refreshes | std::views::reverse) {
    const char* mode = one.is_full ? "full" : "incremental";
    chart +=
        markup(R"(<rect class="bar {}" x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}"><title>version {}, {} UTC
{}, +{} -{} rows, {}</title></rect>)",
               mode, x + step * 0.1, y_of(power_of(one)), step * 0.8, bottom - y_of(power_of(one)), one.version,
               readable_time(one.time), mode, one.inserted, one.deleted, format_duration(one.seconds));
    x += step;
  }
  const RefreshInfo& last = refreshes.front();
  return markup(R"(<svg class="chart" viewBox="0 0 480 130" role="img" aria-label="How long each refresh took">{}
<text x="{}" y="126">versions {} to {}, on a logarithmic scale</text></svg>
<p class="faint"><span class="key incremental"></span>incremental <span class="key full"></span>full. The last: +{} -{} rows in {}.</p>)",
                chart, left, refreshes.back().version, last.version, last.inserted, last.deleted,
                format_duration(last.seconds));
}

}  // namespace lakelet::cli
