#include "views/shards/sharded_refresh.h"

#include <numeric>

#include "plan/sharding/exchanges.h"
#include "store/spill_file.h"
#include "views/shards/remote_tasks.h"
#include "views/view_change.h"

namespace lakelet {
namespace {

using Numbers = std::vector<std::size_t>;

const char* name_of(ShardStage stage) {
  constexpr std::array names{"read", "shard", "combine"};
  return names.at(static_cast<std::size_t>(stage));
}

Numbers first_numbers(std::size_t count) {
  Numbers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// What the tasks of one stage have to do, apart from rows that are routed to single shards.
class StageLoad {
 public:
  explicit StageLoad(const ShardedWork& work) : work_(work), input_rows_(work.inputs.rows()) {
    for (const Node* exchange : work.outgoing()) visit(exchange->inputs[0]);
    if (work.writes_view()) visit(work.plan.root);
  }

  bool is_due = false;
  std::uint64_t rows = 0;

 private:
  void visit(const Node& node) {
    is_due = is_due || work_.inputs.is_build() || std::holds_alternative<ClockNode>(node.operation);
    if (const auto* exchange = std::get_if<ExchangeNode>(&node.operation)) {
      is_due = is_due || (exchange->key.empty() && !work_.exchanged.runs[exchange->exchange].empty());
      return;
    }
    if (const auto* scan = std::get_if<ScanNode>(&node.operation)) {
      is_due = is_due || work_.inputs.has_changed(scan->input);
      rows += input_rows_[scan->input];
    }
    const auto* shared = std::get_if<SharedNode>(&node.operation);
    if (shared != nullptr && visited_.insert(shared->shared).second) visit(work_.plan.shared[shared->shared]);
    for (const Node& input : node.inputs) visit(input);
  }

  const ShardedWork& work_;
  std::vector<std::uint64_t> input_rows_;
  std::set<std::size_t> visited_;
};

class ShardedRefresh {
 public:
  ShardedRefresh(Session& session, const Plan& plan, const InputChanges& inputs, Timestamp now, View& view,
                 ViewReport& report, OutputProgress* progress)
      : session_(session),
        remote_(session),
        state_before_(view.state),
        state_(view.state),
        report_(report),
        work_{report.name,
              *view.definition,
              plan,
              now,
              inputs,
              state_before_,
              {session.run_tasks ? static_cast<Extents&>(session.workspace().staging) : temporary_,
               std::vector<Index>(exchanges_of(plan).size() + 1)}} {
    work_.progress = progress;
  }

  void run() {
    const StageLoad reading(work_);
    const std::uint64_t old_rows = work_.routes_old_rows() ? session_.snapshot().at(work_.view).table->row_count : 0;
    work_.readers = std::min(work_.shards(), 1 + (reading.rows + old_rows) / session_.workspace().tuning.fragment_rows);
    if (reading.is_due) run_stage(first_numbers(work_.readers));
    work_.stage = ShardStage::shard;
    run_stage(StageLoad(work_).is_due ? first_numbers(work_.shards()) : Numbers(reached_.begin(), reached_.end()));
    work_.stage = ShardStage::combine;
    if (StageLoad(work_).is_due) run_stage({0});
  }

 private:
  RowId next_row_id() const { return session_.transaction().write_target(work_.view).next_row_id; }

  void run_stage(const Numbers& numbers) {
    if (work_.progress != nullptr && work_.writes_view()) work_.progress->unfinished_runs = numbers.size();
    if (work_.writes_view() && next_row_id() != first_provisional_row_id) {
      // The transaction has given the view rows before. A change that deletes those cannot be renumbered.
      for (const std::size_t number : numbers) run_side_by_side({number});
    } else if (!numbers.empty()) {
      run_side_by_side(numbers);
    }
  }

  void run_side_by_side(const Numbers& numbers) {
    std::vector<TaskOutcome> outcomes(numbers.size());
    if (session_.run_tasks) {
      outcomes = remote_.run(work_, fmt::format("{}: {}", work_.view, name_of(work_.stage)), numbers);
    } else {
      Workspace& workspace = session_.workspace();
      workspace.threads.for_each(numbers.size(), workspace.cancellation,
                                 [&](std::size_t i) { outcomes[i] = run_shard_task(session_, work_, numbers[i]); });
    }
    const std::uint64_t inserted_before = report_.inserted;
    for (std::size_t i = 0; i < numbers.size(); ++i) {
      take(numbers[i], outcomes[i]);
      Change change = renumbered(std::move(outcomes[i].change), report_.inserted - inserted_before);
      apply_view_change(session_, std::move(change), report_);
    }
  }

  void take(std::size_t number, const TaskOutcome& outcome) {
    std::ranges::copy(outcome.state, state_.begin() + static_cast<std::ptrdiff_t>(work_.first_index(number)));
    for (std::size_t exchange = 0; exchange < outcome.sent.size(); ++exchange) {
      std::ranges::copy(outcome.sent[exchange], std::back_inserter(work_.exchanged.runs[exchange]));
    }
    reached_.insert(outcome.reached_shards.begin(), outcome.reached_shards.end());
    report_.rows_read += outcome.rows_read;
    report_.tasks.push_back({name_of(work_.stage), number, outcome.rows_read, outcome.seconds});
  }

  Session& session_;
  SpillFile temporary_;
  RemoteTasks remote_;
  const std::vector<Index> state_before_;
  std::vector<Index>& state_;
  ViewReport& report_;
  ShardedWork work_;
  std::set<std::size_t> reached_;
};

}  // namespace

void refresh_shards(Session& session, const Plan& plan, const InputChanges& inputs, Timestamp now, View& view,
                    ViewReport& report, OutputProgress* progress) {
  ShardedRefresh(session, plan, inputs, now, view, report, progress).run();
}

}  // namespace lakelet
