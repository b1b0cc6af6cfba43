// One refresh: it pulls sources, then brings views up to date, each after those that it reads. All of that goes into
// the session's transaction, and the caller commits.
#pragma once

#include "lakelet/report.h"
#include "views/view_refresh.h"

namespace lakelet {

/// Brings the named source's table up to date in the session's transaction. With `full`, it reads everything again.
using PullSource = std::function<SourceReport(Session& session, const std::string& name, bool full)>;

/// The progress of a project's run, in which several refreshes alternate with steps.
struct RefreshStage {
  /// The views and sources that earlier refreshes have brought up to date.
  std::set<std::string, NameOrder> done{};
  /// Names that are not ready to be read. A view that reads one is left as it is, and added here with that name.
  std::map<std::string, std::string, NameOrder> unready{};
  /// The view or source under way, which is the one to blame if the refresh throws.
  std::string current{};
};

struct RefreshRequest {
  RefreshOptions options{};
  /// Definitions of views. Those that are new or differ from the lake's are built if the refresh reaches them. They may
  /// read each other, in any order. None may have the name of a table or a source.
  std::vector<ViewSpecification> views{};
  /// Sources that need not exist yet: `pull` creates them.
  std::vector<std::string> sources{};
  /// Pulls one source. If it is empty, sources stay as they are.
  PullSource pull{};
  RefreshStage* stage = nullptr;
  /// The report of an attempt that met a conflict. Views and sources that the conflict spared are not built again.
  const Report* earlier = nullptr;
};

/// Does the refresh. The report lacks its version, which the commit fills in.
Report refresh(Session& session, const RefreshRequest& request);

/// Creates or replaces one view, and fills it from its inputs as they are.
void define_view(Session& session, ViewSpecification view, bool replace);

/// Catches up the views that have read some of the transaction's own writes, and refuses to leave one that no longer
/// binds. Every commit does this. A write that is committed later calls it too, so as to fail at once.
void catch_up_views(Session& session);

}  // namespace lakelet
