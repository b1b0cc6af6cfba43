// Refreshes views that do not read each other at the same time, ahead of their turns.
//
// Each thread works in a session of its own, so the transaction gets a view's result only when the view's turn comes,
// and only if its inputs are still what they were. A view that fails or needs a build is refreshed alone in its turn.
// So the order of the writes, the reports and the errors is that of one view after another.
#pragma once

#include "views/view_refresh.h"

namespace lakelet {

class SideBySide {
 public:
  /// `now` is what now() means.
  SideBySide(Session& session, Timestamp now) : session_(session), now_(now) {}

  /// Whether the view has a plan and changes to apply by it, and has not been tried yet.
  bool can_start(const ViewSpecification& view) const;
  /// Refreshes views that can start, and whose inputs are up to date. It writes nothing to the transaction.
  void run_ahead(const std::vector<const ViewSpecification*>& views);
  /// Like `refresh_view`, but it uses what has been done ahead.
  ViewReport refresh(const ViewSpecification& view, bool full);

 private:
  struct Ahead {
    /// The view and the tables of its inputs as they were at the start.
    Relation before;
    std::vector<TablePtr> inputs{};
    /// Unset if the view has to be refreshed alone.
    std::optional<ViewReport> report{};
    std::optional<LostAttempt> lost{};
    Changes changes{};
    std::shared_ptr<const View> after{};
  };

  std::vector<TablePtr> input_tables(const ViewDefinition& definition) const;
  bool is_current(const ViewSpecification& view, const Ahead& ahead) const;
  /// Returns false if the view failed, which leaves `lane` unfit for another.
  bool try_in_lane(Session& lane, const ViewSpecification& view, SharedWork& shared);

  Session& session_;
  Timestamp now_;
  /// Whether a view has found the store out of order. The others then give up, rather than each wait as long again.
  std::atomic<bool> has_outage_ = false;
  std::map<std::string, Ahead, NameOrder> ahead_;
};

}  // namespace lakelet
