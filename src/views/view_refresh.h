// Brings one view up to date with its inputs as they are in the session's transaction.
#pragma once

#include "lakelet/report.h"
#include "query/session.h"

namespace lakelet {

class SharedWork;

/// A view as it should be from now on.
struct ViewSpecification {
  std::string name;
  /// An empty time zone keeps the view's own, or for a new view takes the machine's.
  ViewSettings settings;
  /// Where the query was written, such as "models/revenue.sql", for errors.
  std::string origin{};
  /// Gives the same for a plain view that the query reads. It may be empty, or give nothing.
  std::function<std::string(const std::string& plain_view)> origin_of{};

  /// The query, with a place for errors to name.
  SqlText sql() const { return {settings.query, origin.empty() ? "view " + name : origin}; }
};

inline ViewSpecification specify_view(const std::string& name, const std::string& query, const ViewOptions& options) {
  return {name,
          {.query = query,
           .refresh = options.refresh,
           .arrives_within = options.arrives_within,
           .shard_by = options.shard_by}};
}

/// Whether the lake has that view with just that definition.
bool is_defined_as(const Snapshot& snapshot, const ViewSpecification& view);

/// An incremental refresh that `auto` has given up for a build.
struct LostAttempt {
  std::string reason;
  ViewCosts costs;
};

/// Builds the view if it is new or must be planned again; else applies its inputs' changes, or recomputes it, as its
/// plan allows. `view` has its time zone. `now` is what now() means. An attempt that was `lost` is not made again.
ViewReport refresh_view(Session& session, const ViewSpecification& view, Timestamp now, bool full,
                        const std::optional<LostAttempt>& lost = std::nullopt);

/// Applies the inputs' changes while other threads do so for other views. If the view needs a build, which wants all
/// the threads and the memory to itself, it gives no report, and sets `lost` if `auto` has chosen that.
std::optional<ViewReport> try_refresh_beside(Session& session, const ViewSpecification& view, Timestamp now,
                                             SharedWork& shared, std::optional<LostAttempt>& lost);

/// Returns why a refresh would build the view, if it would. The view then gets its new plan and columns, but not its
/// rows, so the transaction must never be committed.
std::optional<std::string> plan_without_running(Session& session, const ViewSpecification& view, Timestamp now,
                                                bool full);

/// Records that a view which has no rows, or is only declared, has none now either. The caller must have proof of
/// that. It plans the view if need be, and runs nothing. State cannot follow, so a view with any is rebuilt when it is
/// next refreshed. Nothing is written if no input has moved.
ViewReport accept_as_empty(Session& session, const ViewSpecification& view, Timestamp now);

}  // namespace lakelet
