// A recursive CTE with a monotone step.
//
// Rule:  the deletes go round by round through the step until nothing more follows, and then the inserts. For UNION
//        this is "delete and rederive" (Gupta, Mumick and Subrahmanian, 1993): a row that loses any derivation is
//        deleted, since the others may be a cycle that only holds itself up, and it returns with the inserts if one
//        is left. Each round sees only rows of the old result or of the new one.
// State: the step's own; and for UNION, how many derivations each row has, and which rows are in the result.
// Cost:  the rows that can be derived from the change.
#include "dataflow/state/keyed_input.h"
#include "index/merging.h"
#include "index/scratch_runs.h"
#include "index/sorter.h"
#include "query/view_semantics.h"

namespace lakelet {
namespace {

class Rounds {
 public:
  /// `changes` has the base's change, then those of the step's further inputs.
  Rounds(Dataflow& flow, const Node& node, const RecursionNode& recursion, std::vector<RunPtr> changes)
      : flow_(flow),
        workspace_(flow.workspace),
        node_(node),
        recursion_(recursion),
        changes_(std::move(changes)),
        doubted_(workspace_, MergeRule::sum),
        result_(workspace_, MergeRule::sum) {}

  RunPtr run() {
    follow(-1);
    follow(1);
    return result_.write_run();
  }

 private:
  /// Visits the entries of a run whose weights have that sign.
  template <class Visit>
  void for_each(const RunPtr& run, Weight sign, Visit visit) {
    IndexCursor rows(workspace_, {run}, MergeRule::sum);
    for (rows.scan_all(); rows.valid(); rows.next()) {
      if ((rows.entry().weight > 0) == (sign > 0)) visit(rows.entry());
    }
  }

  void follow(Weight sign) {
    RunPtr newest;
    for (std::uint64_t round = 0; round == 0 || newest; ++round) {
      if (round > most_recursion_rounds) throw_endless_recursion(node_.detail);
      flow_.read_feed = [&](std::size_t feed, const ChangeSink& sink) {
        if (feed != 0 && round != 0) return;
        Output output(feed == 0 ? node_.types : node_.inputs[feed + 1].types, sink, workspace_.cancellation);
        for_each(feed == 0 ? newest : changes_[feed], sign,
                 [&](const Entry& row) { output.add(row.key, {}, row.weight); });
        output.flush();
      };
      Sorter derived(workspace_, MergeRule::sum);
      const auto add = [&](const Entry& row) { derived.add(row); };
      for_each(sort_change(flow_, node_.inputs[1], {}), sign, add);
      if (round == 0) for_each(changes_[0], sign, add);
      newest = derived.write_run();
      if (recursion_.distinct) newest = change_members(newest, sign, round == 0 && sign > 0);
      for_each(newest, sign, [&](const Entry& row) { result_.add(row); });
    }
  }

  /// Counts the derivations, and gives the rows that leave or enter the result.
  RunPtr change_members(const RunPtr& derived, Weight sign, bool rederives) {
    Index& derivations = flow_.state[recursion_.state];
    Index& members = flow_.state[recursion_.state + 1];
    add_run(workspace_, derivations, MergeRule::sum, derived);
    Sorter candidates(workspace_, MergeRule::sum);
    for_each(derived, sign, [&](const Entry& row) { candidates.add({row.key, {}, 1}); });
    IndexCursor remaining(workspace_, derivations, MergeRule::sum);
    if (rederives) {
      doubted_.drain([&](const Entry& row) {
        remaining.scan_prefix(row.key);
        if (remaining.valid()) candidates.add(row);
      });
    }

    Sorter moved(workspace_, MergeRule::sum);
    IndexCursor present(workspace_, members, MergeRule::sum);
    candidates.drain([&](const Entry& row) {
      present.scan_prefix(row.key);
      if (present.valid() == (sign > 0)) return;
      moved.add({row.key, {}, sign});
      if (sign < 0) doubted_.add({row.key, {}, 1});
    });
    flow_.rows_read += remaining.entries_read() + present.entries_read();
    RunPtr run = moved.write_run();
    add_run(workspace_, members, MergeRule::sum, run);
    return run;
  }

  Dataflow& flow_;
  Workspace& workspace_;
  const Node& node_;
  const RecursionNode& recursion_;
  std::vector<RunPtr> changes_;
  /// The rows that were deleted in case they had no derivation left.
  Sorter doubted_;
  Sorter result_;
};

}  // namespace

void run_operator(Dataflow& flow, const Node& node, const RecursionNode& recursion, const ChangeSink& sink) {
  std::vector<RunPtr> changes{sort_change(flow, node.inputs[0], {})};
  for (const Node& input : std::span(node.inputs).subspan(2)) changes.push_back(sort_change(flow, input, {}));
  if (std::ranges::count(changes, nullptr) == std::ssize(changes)) return;

  ScratchRuns scratch(*flow.workspace.runs);
  Workspace workspace = flow.workspace;
  workspace.runs = &scratch;
  Dataflow rounds{flow.plan, workspace, flow.connection, flow.open_input, flow.input_rows, false, flow.state};
  const RunPtr result = Rounds(rounds, node, recursion, std::move(changes)).run();
  flow.rows_read += rounds.rows_read;
  for (Index& index : flow.state) scratch.persist(index);
  emit_runs(workspace, {result}, node.types, sink);
}

}  // namespace lakelet
