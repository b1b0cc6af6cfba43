// One refresh: it pulls sources, then brings views up to date, each after those that it reads. All of that goes into
// the session's transaction, and the caller commits.
#pragma once

#include "lakelet/report.h"
#include "views/view_refresh.h"

namespace lakelet {

/// Brings the named source's table up to date in the session's transaction. With `full`, it reads everything again.
using PullSource = std::function<SourceReport(Session& session, const std::string& name, bool full)>;

/// For a refresh that is one of several between which a project's steps run.
struct RefreshStage {
  /// What earlier ones have brought up to date.
  std::set<std::string, NameOrder> done{};
  /// Names that are not ready to be read. A view that reads one is left as it is, and added here with that name.
  std::map<std::string, std::string, NameOrder> unready{};
  /// If the refresh throws: the view or source that it was at.
  std::string current{};
};

struct RefreshRequest {
  RefreshOptions options{};
  /// Those that differ from the lake's views, or are new, are built if the refresh reaches them. They may read each
  /// other, in any order. Naming a table or a source is an error.
  std::vector<ViewSpecification> views{};
  /// Sources that need not exist yet: `pull` creates them.
  std::vector<std::string> sources{};
  /// If it is empty, sources stay as they are.
  PullSource pull{};
  RefreshStage* stage = nullptr;
  /// The report of an attempt that met a conflict. What the transaction still holds of it is only caught up.
  const Report* earlier = nullptr;
};

/// The report lacks its version, which the commit gives.
Report refresh(Session& session, const RefreshRequest& request);

/// Creates or replaces one view, and fills it from its inputs as they are.
void define_view(Session& session, ViewSpecification view, bool replace);

/// Catches up the views that have read some of the transaction's own writes, and refuses to leave one that no longer
/// binds. Every commit does this. A write that is committed later calls it too, so as to fail at once.
void catch_up_views(Session& session);

}  // namespace lakelet
