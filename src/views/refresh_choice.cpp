#include "views/refresh_choice.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "lakelet/report.h"

namespace lakelet {
namespace {

constexpr double forever = std::numeric_limits<double>::infinity();

// These are shares of a build's time. Giving up at a share s costs 1 + s builds, or 1 + 1 / s refreshes if it was all
// but done, so a budget stays near 1. The upper bound lies further off because a rebuild after a large change takes
// longer than the last build did: it passes over deleted rows, and compares the view's old rows with the new.
constexpr double least_budget = 0.8;
constexpr double most_budget = 1.5;
constexpr double trial_budget = 0.1;
/// A refresh that finishes later than this has lost. The margin is for noise.
constexpr double losing_share = 1.25;
/// After this many losses a refresh has the whole budget again, in case it now takes more than a trial but would win.
constexpr std::uint64_t losses_between_retries = 8;

/// A build's time is taken to be spread over at least this many rows, as a smaller one is mostly overhead.
constexpr std::uint64_t least_build_rows = 10'000;
/// It stands for the build of a view that has no figures.
constexpr double least_build_seconds = 0.001;
/// Roughly what it takes to read a changed row, and to find and delete a row of the view.
constexpr double changed_row_seconds = 0.5e-6;
constexpr double deleted_row_seconds = 3.5e-6;

double real(std::uint64_t count) { return static_cast<double>(count); }
std::uint64_t to_microseconds(double seconds) { return std::llround(seconds * 1e6); }
std::uint64_t sum_of(const std::vector<std::uint64_t>& counts) { return std::reduce(counts.begin(), counts.end()); }

}  // namespace

Workload measure_workload(const std::vector<TableHistory>& histories, std::uint64_t view_rows) {
  Workload workload{.change = {}, .view_rows = view_rows};
  for (const TableHistory& history : histories) {
    std::uint64_t added = 0;
    std::uint64_t removed = 0;
    bool was_emptied = false;
    for (const ChangePtr& change : history.changes) {
      added += change->inserted() + change->patched;
      removed += change->deleted + change->patched;
      was_emptied = was_emptied || (change->replacement && change->replacement->row_count == 0);
    }
    if (was_emptied) removed += history.earlier()->row_count;
    workload.change.push_back(added + 3 * removed);
    workload.added_rows += added;
    workload.removed_rows += removed;
    workload.input_rows += history.later->row_count;
  }
  return workload;
}

void note_build(double seconds, const std::vector<std::uint64_t>& input_rows, std::uint64_t view_rows,
                ViewCosts& costs) {
  costs.build_microseconds = to_microseconds(seconds);
  costs.build_rows = sum_of(input_rows) + view_rows;
}

RefreshChoice::RefreshChoice(const Tuning& tuning, ViewCosts costs, Workload workload)
    : costs_(std::move(costs)),
      workload_(std::move(workload)),
      quick_seconds_(real(tuning.quick_milliseconds) / 1000),
      build_seconds_(build_seconds_at(workload_.input_rows + workload_.view_rows)) {
  choose(tuning);
}

void RefreshChoice::choose(const Tuning& tuning) {
  // No clock has a say in a small view, so nothing that happens to the machine can alter its report.
  const std::uint64_t rows = workload_.input_rows + workload_.removed_rows + workload_.view_rows;
  if (rows < tuning.replan_rows || is_mostly_new()) return;

  const double measured = seconds_by_last_refresh();
  const double expected = std::min(seconds_by_size(), measured);
  const double trial = trial_budget * build_seconds_;
  // A refresh that takes as long as expected must not come near its budget. So it gets twice that time, and is not
  // given the whole budget at all if it is expected to outlast a build, which would leave it too small a margin.
  const double whole = std::clamp(2 * expected, least_budget * build_seconds_, most_budget * build_seconds_);
  if (expected > build_seconds_ && expected >= quick_seconds_) {
    // A build that takes far longer than reading its inputs has one costly part, which this change may not reach. So
    // the change still gets a trial, if that is long enough to read it.
    way_ = trial > std::max(quick_seconds_, real(sum_of(workload_.change)) * changed_row_seconds) ? Way::trial
                                                                                                  : Way::build;
    budget_seconds_ = trial;
  } else if (is_like_last_loss() && costs_.losses % losses_between_retries != 0 &&
             (costs_.losses > 1 || measured > build_seconds_)) {
    // A single loss after a win is taken for an exception, and does not count here.
    way_ = Way::trial;
    budget_seconds_ = std::max(trial, costs_.losses > 1 ? quick_seconds_ / 4 : quick_seconds_);
  } else {
    way_ = Way::budget;
    budget_seconds_ = std::max({whole, quick_seconds_, expected < quick_seconds_ ? 2 * expected : 0});
  }
}

std::uint64_t RefreshChoice::earlier_rows() const {
  const std::uint64_t all = workload_.input_rows + workload_.removed_rows;
  return all - std::min(all, workload_.added_rows);
}

bool RefreshChoice::is_mostly_new() const {
  return workload_.added_rows != 0 && 4 * std::max(earlier_rows(), workload_.removed_rows) <= workload_.input_rows;
}

bool RefreshChoice::is_like_last_loss() const {
  return costs_.losses != 0 &&
         std::ranges::equal(workload_.change, costs_.lost_change,
                            [](std::uint64_t now, std::uint64_t lost) { return 2 * now >= lost; });
}

double RefreshChoice::build_seconds_at(std::uint64_t rows) const {
  const double last = std::max(real(costs_.build_microseconds) / 1e6, least_build_seconds);
  if (rows < costs_.build_rows) return last * real(rows) / real(costs_.build_rows);
  return last + last * real(rows - costs_.build_rows) / real(std::max(costs_.build_rows, least_build_rows));
}

double RefreshChoice::seconds_by_size() const {
  // The inputs may have been emptied, and then only their earlier size tells what a row costs.
  const std::uint64_t rows = std::max({workload_.input_rows, earlier_rows(), std::uint64_t{1}});
  const double row_seconds = build_seconds_at(rows + workload_.view_rows) / real(rows);
  return row_seconds * real(sum_of(workload_.change));
}

double RefreshChoice::seconds_by_last_refresh() const {
  if (costs_.refresh_change.size() != workload_.change.size()) return forever;
  // A smaller change need not be cheaper, and a change of one input says nothing about another.
  double scale = 1;
  for (std::size_t input = 0; input < workload_.change.size(); ++input) {
    if (workload_.change[input] == 0) continue;
    if (costs_.refresh_change[input] == 0) return forever;
    scale = std::max(scale, real(workload_.change[input]) / real(costs_.refresh_change[input]));
  }
  return scale * real(costs_.refresh_microseconds) / 1e6;
}

std::optional<std::string> RefreshChoice::reason_to_build() const {
  if (way_ != Way::build) return std::nullopt;
  return fmt::format("recomputing is cheaper: the change has {} rows, and the inputs have {}",
                     workload_.added_rows + workload_.removed_rows, workload_.input_rows);
}

double RefreshChoice::allowed_seconds(const OutputSoFar& output) const {
  if (!has_budget()) return forever;
  // Time that has been spent is lost either way, so what is left decides. Most of that is finding the rows to delete,
  // which a build is spared. It must still write the new ones, so it gets a margin.
  const double affordable_rows =
      std::max(quick_seconds_, way_ == Way::trial ? budget_seconds_ : most_budget * build_seconds_) /
      deleted_row_seconds;
  if (real(output.deleted) > affordable_rows) return 0;
  if (output.is_complete) return forever;
  if (way_ == Way::trial || real(output.retracted) > affordable_rows) return budget_seconds_;
  // At worst a refresh takes out every row of the view and puts in another. If it has come a share p of that way in a
  // time t, the rest takes t (1 - p) / p, and it goes on while that is less than a build.
  const double share = real(output.added + output.retracted) / real(2 * workload_.view_rows + 1);
  if (share >= 1) return budget_seconds_;
  return std::max(budget_seconds_, std::min(share / (1 - share), most_budget) * build_seconds_);
}

std::string RefreshChoice::reason_for_giving_up(double seconds) const {
  return fmt::format(
      "recomputing is cheaper: an incremental refresh was given up after {}{}, and a build takes about {}",
      format_duration(seconds), is_like_last_loss() ? ", having been too slow before" : "",
      format_duration(build_seconds_));
}

ViewCosts RefreshChoice::after_finishing(double seconds, std::uint64_t view_rows) const {
  if (is_mostly_new()) {
    // A view that was created over empty tables learns here what a build takes.
    ViewCosts costs;
    note_build(build_seconds_at(earlier_rows() + workload_.view_rows) + seconds, {workload_.input_rows}, view_rows,
               costs);
    return costs;
  }
  const bool is_quick = seconds < quick_seconds_;
  const bool has_lost = !is_quick && has_budget() && seconds > losing_share * build_seconds_;
  ViewCosts costs = has_lost ? after_giving_up() : costs_;
  if (!has_lost && is_like_last_loss()) {
    costs.losses = 0;
    costs.lost_change.clear();
  }
  // A quick refresh is mostly overhead, and would only push out a figure that tells more.
  if (!is_quick) {
    costs.refresh_microseconds = to_microseconds(seconds);
    costs.refresh_change = workload_.change;
  }
  return costs;
}

ViewCosts RefreshChoice::after_giving_up() const {
  ViewCosts costs = costs_;
  costs.losses += 1;
  costs.lost_change = workload_.change;
  if (costs.losses > 1) {
    costs.refresh_microseconds = 0;
    costs.refresh_change.clear();
  }
  return costs;
}

}  // namespace lakelet
