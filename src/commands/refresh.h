// One refresh: it pulls sources, brings views up to date, each after those that it reads, and runs their checks. All of
// that goes into the session's transaction, and the caller commits.
#pragma once

#include "commands/refresh_stage.h"
#include "lakelet/report.h"
#include "sources/sources.h"
#include "views/view_refresh.h"

namespace lakelet {

/// Brings the named source's table up to date in the session's transaction. With `full`, it reads everything again.
using PullSource = std::function<SourceReport(Session& session, const std::string& name, bool full)>;

/// The checks that a project gives to a model or a source, and where it does.
struct CheckList {
  std::vector<Check> checks{};
  std::string origin{};
};

enum class RefreshGoal : std::uint8_t {
  commit,
  /// It computes no view, but reports what a refresh would do. The transaction must then be dropped.
  forecast,
  /// Rows that fail a check are listed, and stop nothing. The transaction must then be dropped.
  test,
};

/// What a refresh does when a view, a source or a check fails.
enum class OnFailure : std::uint8_t {
  /// It throws the error.
  stop,
  /// It records the failure in the stage, and looks for errors in the remaining SQL. The transaction must be dropped.
  look_on,
  /// It records the failure, and refreshes all that does not depend on it.
  keep_going,
};

struct RefreshRequest {
  RefreshOptions options{};
  /// Definitions of views and tests. Those that are new or differ from the lake's are built if the refresh reaches
  /// them. They may read each other, in any order. None may have the name of a table or a source.
  std::vector<ViewSpecification> views{};
  /// The same for plain views, of whose settings only the query and `from_project` count.
  std::vector<ViewSpecification> plain_views{};
  /// Whatever is listed here gets just these checks. Anything else keeps those that it has.
  std::map<std::string, CheckList, NameOrder> checks{};
  /// Sources that need not exist yet: `pull` creates them.
  std::vector<std::string> sources{};
  /// The settings that such a source is to have. They matter only if it is or was from PostgreSQL.
  DeclaredSources declared_sources{};
  /// Pulls one source, unless it is from PostgreSQL. If it is empty, all sources stay as they are.
  PullSource pull{};
  RefreshStage* stage = nullptr;
  /// The report of an attempt that met a conflict. Views and sources that the conflict spared are not built again.
  const Report* earlier = nullptr;
  RefreshGoal goal = RefreshGoal::commit;
  OnFailure on_failure = OnFailure::stop;
};

/// Does the refresh. The report lacks its version, which the commit fills in.
Report refresh(Session& session, const RefreshRequest& request);

/// What two refreshes of a view amount to.
ViewReport sum_of(ViewReport first, const ViewReport& second);

}  // namespace lakelet
