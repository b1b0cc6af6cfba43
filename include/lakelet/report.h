// What refreshing, explaining and verifying views tell their caller.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lakelet/options.h"
#include "lakelet/result.h"

namespace lakelet {

enum class RefreshMode : std::uint8_t { unchanged, incremental, full };

std::string to_string(RefreshMode mode);

struct ViewReport {
  std::string name;
  RefreshMode mode = RefreshMode::unchanged;
  /// Why it was recomputed. Always set for `full`.
  std::optional<std::string> reason{};
  std::uint64_t inserted = 0;
  std::uint64_t deleted = 0;
  /// From tables and state alike.
  std::uint64_t rows_read = 0;
  double seconds = 0;
};

struct SourceReport {
  std::string name;
  std::uint64_t inserted = 0;
  std::uint64_t deleted = 0;
  std::vector<std::string> new_files{};
  std::vector<std::string> edited_files{};
  std::vector<std::string> removed_files{};
  /// What the reader decided that its user should know.
  std::vector<std::string> notices{};
  double seconds = 0;
};

struct Report {
  /// The lake's version afterwards.
  Version version = 0;
  std::vector<SourceReport> sources{};
  /// Each after those that it reads.
  std::vector<ViewReport> views{};
  /// Views and sources that a project no longer defines.
  std::vector<std::string> dropped{};

  /// Throws NotFoundError if the refresh did not cover that view.
  const ViewReport& view(const std::string& name) const;
};

/// One line for each source and view, such as "revenue: incremental, +1 -0 rows, 2 ms".
std::string to_string(const Report& report);
/// {"version", "sources", "views", "writes", "dropped"}; sources and views are objects keyed by name.
std::string to_json(const Report& report);

struct ExplainedOperator {
  /// 0 for the operator that gives the view's rows; its inputs follow it, one level deeper.
  unsigned depth = 0;
  std::string kind;
  std::string detail;
  std::string strategy;
  std::uint64_t state_rows = 0;
  std::uint64_t state_bytes = 0;
};

struct ExplainedInput {
  std::string name;
  /// The version that the view reflects.
  Version version = 0;
};

struct Explanation {
  std::string name;
  std::string query;
  RefreshPolicy refresh = RefreshPolicy::automatic;
  /// `incremental` or `full`: how a change reaches the view.
  RefreshMode mode = RefreshMode::incremental;
  /// Set for `full`.
  std::optional<std::string> reason{};
  std::vector<ExplainedOperator> operators{};
  std::vector<ExplainedInput> inputs{};
  /// The relative bound within which a rerun reproduces doubles: 0 for the same bits, none if it cannot.
  std::optional<double> epsilon{};
};

std::string to_string(const Explanation& explanation);

struct ViewVerification {
  std::string name;
  /// Rows with a `_weight`: positive where the view holds too many, negative where it lacks some. None if it is right.
  std::optional<Result> differences{};
  std::uint64_t differing_rows = 0;
  /// Why it could not be compared, such as a call of random().
  std::optional<std::string> skipped{};
};

struct Verification {
  std::vector<ViewVerification> views{};

  bool ok() const;
};

std::string to_string(const Verification& verification);

/// Requests that a Lake has made to its store since it was opened.
struct StoreCounts {
  std::uint64_t reads = 0;
  std::uint64_t bytes_read = 0;
  /// Durable writes: one for each object.
  std::uint64_t writes = 0;
  std::uint64_t bytes_written = 0;
};

}  // namespace lakelet
