#include "commands/rewound_view.h"

#include "catalog/sql_object.h"
#include "commands/difference.h"
#include "plan/stored_plan.h"
#include "views/edits/kept_plan.h"

namespace lakelet {
namespace {

bool reads_same_tables(const ViewDefinition& a, const ViewDefinition& b) {
  return reads_same_fields(a, b) && std::ranges::equal(a.inputs, b.inputs, {}, &ViewInput::name, &ViewInput::name);
}

/// The two may still differ in their join order.
bool has_same_meaning(const ViewDefinition& a, const ViewDefinition& b) {
  return a.settings == b.settings && a.uses == b.uses && a.binding == b.binding && a.engine == b.engine &&
         reads_same_tables(a, b);
}

/// Whether state that was built for one serves the other, as it does after an edit of a comment.
bool has_same_plan(const ViewDefinition& a, const ViewDefinition& b) {
  return a.plan && b.plan && a.plan->checksum == b.plan->checksum && a.engine == b.engine && a.binding == b.binding &&
         keeps_state_alike(a.settings, b.settings) && reads_same_tables(a, b);
}

class ViewRewind {
 public:
  ViewRewind(Session& session, const Snapshot& target, const Relation& then)
      : session_(session), target_(target), then_(then), old_(*then.view) {}

  std::shared_ptr<const View> run() {
    const Relation* relation = session_.base()->find_by_id(then_.table->id);
    if (relation == nullptr || !same_columns(*relation->table->schema, *then_.table->schema)) return without_state();
    const View& today = *relation->view;
    View view = today;
    if (!has_same_meaning(*today.definition, *old_.definition)) {
      if (!has_same_plan(*today.definition, *old_.definition)) return without_state();
      view.definition = old_.definition;
    }
    // State fits the rows only if it has seen the same inputs, and has settled ties in the same way.
    if (has_read_the_same(today) && have_same_rows(session_, relation->table, then_.table)) {
      view.positions = positions();
      const bool is_same = view.definition == today.definition && view.positions == today.positions;
      return is_same ? nullptr : std::make_shared<const View>(std::move(view));
    }
    if (relation->name != then_.name || !can_catch_up(view)) return without_state();
    std::shared_ptr<const View> rewound = catch_up(std::move(view));
    return rewound ? rewound : without_state();
  }

 private:
  /// Whether the view had read all of that input at the target.
  bool was_current(std::size_t input) const {
    const ViewInput& read = old_.definition->inputs[input];
    const Relation* relation = target_.find(read.name);
    return relation != nullptr && relation->table->id == read.table_id &&
           relation->table->changed == old_.positions[input].version;
  }

  /// A view that lagged keeps its old place in the input's history, of which the rollback is just the latest change.
  std::vector<ReadPosition> positions() const {
    std::vector<ReadPosition> positions = old_.positions;
    for (std::size_t i = 0; i < positions.size(); ++i) {
      if (was_current(i)) positions[i] = session_.transaction().position(old_.definition->inputs[i].name);
    }
    return positions;
  }

  bool has_read_the_same(const View& today) const {
    if (old_.definition->stability != Stability::inputs_only && today.refreshed_at != old_.refreshed_at) return false;
    const std::vector<ReadPosition> wanted = positions();
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      if (today.positions[i] != old_.positions[i] && today.positions[i] != wanted[i]) return false;
    }
    return true;
  }

  /// The next refresh that has anything to do builds such a view again, unless its plan needs no state.
  std::shared_ptr<const View> without_state() const {
    View view = old_;
    view.positions = positions();
    for (Index& index : view.state) {
      view.has_state = view.has_state && index.empty();
      index.clear();
    }
    return std::make_shared<const View>(std::move(view));
  }

  bool can_catch_up(const View& view) const {
    const ViewDefinition& definition = *view.definition;
    // Retired state cannot go back in time, and a view without state has nothing to gain.
    if (!view.has_state || !definition.plan || view.state.empty() || definition.settings.arrives_within ||
        definition.engine != engine_version() || find_changed_use(session_.snapshot(), definition.uses)) {
      return false;
    }
    std::uint64_t touched = 0;
    std::uint64_t rows = 0;
    for (std::size_t i = 0; i < view.positions.size(); ++i) {
      if (!was_current(i)) return false;
      const ViewInput& input = definition.inputs[i];
      const std::optional<TableHistory> history = session_.transaction().history_since(input.name, view.positions[i]);
      if (!history) return false;
      touched += touched_rows(session_.workspace(), *history, input.fields).size();
      rows += history->later->row_count;
    }
    // A larger difference costs about as much as the build, which can wait until the view next has work to do.
    return touched <= std::max(session_.workspace().tuning.replan_rows, rows / 4);
  }

  /// Refreshes the view with the restored inputs, and keeps only its state. Returns null unless that gave the old rows.
  std::shared_ptr<const View> catch_up(View view) {
    PendingCommit& transaction = session_.writable_transaction();
    const ViewSpecification specification{then_.name, view.definition->settings};
    transaction.set_view(then_.name, std::move(view));
    std::optional<View> rewound;
    try {
      refresh_view(session_, specification, old_.refreshed_at, false);
      const Relation& result = session_.snapshot().at(then_.name);
      if (result.table->id == then_.table->id && have_same_rows(session_, result.table, then_.table))
        rewound = *result.view;
    } catch (const CancelledError&) {
      throw;
    } catch (const LakeletError&) {
      // State is only a cache, so nothing that is wrong with it may stand in the way of a rollback.
      session_.connection().roll_back();
    }
    transaction.revert(then_.name);
    if (!rewound) return nullptr;
    rewound->refreshed_at = old_.refreshed_at;
    rewound->refresh.reset();
    return std::make_shared<const View>(std::move(*rewound));
  }

  Session& session_;
  const Snapshot& target_;
  const Relation& then_;
  const View& old_;
};

}  // namespace

std::shared_ptr<const View> rewind_view(Session& session, const Snapshot& target, const Relation& then) {
  return ViewRewind(session, target, then).run();
}

}  // namespace lakelet
