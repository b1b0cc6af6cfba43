#include "cli/page/graph.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "cli/parts.h"
#include "cli/text.h"

namespace lakelet::cli {
namespace {

constexpr std::size_t longest_label = 48;
constexpr double node_height = 26;
constexpr double column_gap = 64;
constexpr double row_step = 34;
constexpr double margin = 12;

std::string label_of(const PartOverview& part) { return shortened(escape_controls(part.name), longest_label); }

double width_needed(const PartOverview& part) {
  constexpr double letter_width = 7.3;
  return std::ceil(letter_width * static_cast<double>(display_width(label_of(part)))) + (part.status.stale ? 68 : 32);
}

/// Puts each part in the column of its depth, and as near as it can to the height of its neighbours.
class GraphLayout {
 public:
  explicit GraphLayout(const Overview& overview)
      : parts_(overview.parts), depths_(depths_of(overview)), rows_(parts_.size()), readers_(parts_.size()) {
    for (std::size_t part = 0; part < parts_.size(); ++part) {
      columns_.resize(std::max(columns_.size(), depths_[part] + 1));
      widths_.resize(columns_.size());
      widths_[depths_[part]] = std::max(widths_[depths_[part]], width_needed(parts_[part]));
      rows_[part] = static_cast<double>(columns_[depths_[part]].size());
      columns_[depths_[part]].push_back(part);
      row_count_ = std::max(row_count_, rows_[part] + 1);
      for (const std::size_t input : parts_[part].inputs) readers_[input].push_back(part);
    }
    for (const double width : widths_) lefts_.push_back(lefts_.back() + width + column_gap);
    constexpr int sweeps = 4;
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      for (auto& column : columns_) settle(column, [&](std::size_t part) { return parts_[part].inputs; });
      for (auto& column : columns_ | std::views::reverse)
        settle(column, [&](std::size_t part) { return readers_[part]; });
    }
    for (auto& column : columns_) settle(column, [&](std::size_t part) { return parts_[part].inputs; });
  }

  double x(std::size_t part) const { return lefts_[depths_[part]]; }
  double width(std::size_t part) const { return widths_[depths_[part]]; }
  double y(std::size_t part) const { return margin + row_step * rows_[part]; }
  double width() const { return lefts_.back() - column_gap + margin; }
  double height() const { return 2 * margin + row_step * (row_count_ - 1) + node_height; }

 private:
  template <class Neighbours>
  void settle(std::vector<std::size_t>& column, Neighbours neighbours_of) {
    for (const std::size_t part : column) {
      double sum = 0;
      const std::vector<std::size_t> neighbours = neighbours_of(part);
      for (const std::size_t neighbour : neighbours) sum += rows_[neighbour];
      if (!neighbours.empty()) rows_[part] = sum / static_cast<double>(neighbours.size());
    }
    std::ranges::stable_sort(column, {}, [&](std::size_t part) { return rows_[part]; });
    double free_row = 0;
    for (const std::size_t part : column) free_row = (rows_[part] = std::max(rows_[part], free_row)) + 1;
    free_row = row_count_ - 1;
    for (const std::size_t part : column | std::views::reverse)
      free_row = (rows_[part] = std::min(rows_[part], free_row)) - 1;
  }

  const std::vector<PartOverview>& parts_;
  std::vector<std::size_t> depths_;
  std::vector<double> rows_;
  std::vector<std::vector<std::size_t>> readers_;
  std::vector<std::vector<std::size_t>> columns_;
  /// The width of each column.
  std::vector<double> widths_;
  std::vector<double> lefts_{margin};
  double row_count_ = 0;
};

}  // namespace

Html render_graph(const Overview& overview) {
  if (overview.parts.empty()) return markup(R"(<p class="faint">This lake holds nothing yet.</p>)");
  const GraphLayout layout(overview);
  Html edges;
  Html nodes;
  for (std::size_t position = 0; position < overview.parts.size(); ++position) {
    const PartOverview& part = overview.parts[position];
    const double x = layout.x(position);
    const double y = layout.y(position);
    for (const std::size_t input : part.inputs) {
      const double from_x = layout.x(input) + layout.width(input);
      const bool is_behind = std::ranges::count(part.status.behind, overview.parts[input].name) != 0;
      edges += markup(
          R"(<path class="edge{0}" data-from="{1}" data-to="{2}" d="M{3:.0f} {4:.0f}C{5:.0f} {4:.0f} {5:.0f} {6:.0f} {7:.0f} {6:.0f}"/>)",
          is_behind ? " behind" : "", input, position, from_x, layout.y(input) + node_height / 2, (from_x + x) / 2,
          y + node_height / 2, x);
    }
    nodes += markup(
        R"svg(<a class="node {0}{1}" data-part="{2}" href="#part-{2}" transform="translate({3:.0f} {4:.0f})"><title>{0} {5}
{6}</title><rect width="{7}" height="{8}" rx="5"/><circle cx="12" cy="13" r="4"/><text x="22" y="17">{9}</text>{10}</a>)svg",
        to_string(part.kind), part.status.stale ? " stale" : "", position, x, y, part.name, status_of(part),
        layout.width(position), node_height, label_of(part),
        part.status.stale ? markup(R"(<text class="flag" x="{}" y="17">stale</text>)", layout.width(position) - 7)
                          : Html());
  }
  return markup(
      R"(<svg id="graph" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" aria-label="What reads what">{2}{3}</svg>)",
      layout.width(), layout.height(), edges, nodes);
}

}  // namespace lakelet::cli
