#include "api/step_runs.h"

#include "api/loading.h"
#include "commands/commit.h"
#include "query/results/rows.h"
#include "query/results/table_state.h"

namespace lakelet {
namespace {

Result run_step_sql(OpenRun& run, const BufferedSql& sql) {
  ScriptOutcome outcome;
  run.read_with_sql([&] { outcome = run_within_transaction(run.session(), sql); });
  return make_result(run.session().shared_database(), std::move(outcome.rows), outcome.is_query);
}

OpenRun::Write write_by_key(const std::string& name, const MergeTableOptions& options, bool is_complete) {
  return {canonical_name(name), TableKind::merge, is_complete, options.retain, options.compact_threshold};
}

}  // namespace

StepRun::State::State(const DatabasePtr& database, const std::string& step, const RunOptions& options,
                      const StepDefinition* declared)
    : CallSequence(with_lakelet_errors([&] { return std::make_unique<OpenRun>(database, step, options, declared); }),
                   fmt::format("this run of {} has ended", step), "begin another"),
      name(step) {
  call([this](OpenRun& run) {
    f = run.record().f;
    previous_f = run.record().previous_f;
    is_replay = run.is_replay();
  });
}

bool StepRun::State::write(const OpenRun::Write& request, StepData data,
                           const std::function<Checksum(TableWrite&)>& work) {
  return call([&](OpenRun& run) { return run.write(request, std::move(data), work); });
}

StepRun::StepRun(std::shared_ptr<State> state) : state_(std::move(state)) {}

const std::string& StepRun::name() const { return state_->name; }

Timestamp StepRun::f() const { return state_->f; }

std::optional<Timestamp> StepRun::previous_f() const { return state_->previous_f; }

bool StepRun::is_replay() const { return state_->is_replay; }

Result StepRun::sql(const std::string& text, const std::vector<Parameter>& params) {
  return state_->call([&](OpenRun& run) { return run_step_sql(run, {text, to_parameters(params)}); });
}

Result StepRun::sql(const std::string& text, SqlInputs inputs) {
  return state_->call(
      [&](OpenRun& run) { return run_step_sql(run, buffer_sql(run.session(), text, std::move(inputs))); });
}

Scan StepRun::read_table(const std::string& name) {
  return state_->call(
      [&](OpenRun& run) { return scan_relation(run.session(), run.visible_version(canonical_name(name))); });
}

Delta StepRun::read_delta(const std::string& name) {
  return state_->call([&](OpenRun& run) {
    const OpenRun::Window window = run.window_of(canonical_name(name));
    Delta delta = run.session().with_gc_conflicts([&] { return make_delta(run.session(), window); });
    run.note_read(window);
    return delta;
  });
}

bool StepRun::append_table(const std::string& name, StepData data, const AppendTableOptions& options) {
  return state_->write({canonical_name(name), TableKind::append, false, options.retain}, std::move(data),
                       [&](TableWrite& table) { return table.append(options); });
}

bool StepRun::merge_table(const std::string& name, StepData data, const MergeTableOptions& options) {
  return state_->write(write_by_key(name, options, true), std::move(data),
                       [&](TableWrite& table) { return table.merge(options); });
}

bool StepRun::apply_zset(const std::string& name, StepData zset, const MergeTableOptions& options) {
  return state_->write(write_by_key(name, options, false), std::move(zset),
                       [&](TableWrite& table) { return table.apply_weights(options); });
}

bool StepRun::upsert_table(const std::string& name, StepData data, const MergeTableOptions& options,
                           ArrowStream delete_keys) {
  return state_->write(write_by_key(name, options, false), std::move(data),
                       [&](TableWrite& table) { return table.upsert(options, std::move(delete_keys)); });
}

bool StepRun::write_table(const std::string& name, StepData data) {
  return state_->write({canonical_name(name), TableKind::plain, true}, std::move(data),
                       [](TableWrite& table) { return table.replace(); });
}

void StepRun::skip() {
  state_->call([](OpenRun& run) { run.skip(); });
}

Version StepRun::commit() {
  return state_->last_call([&](OpenRun& run) {
    RunOutcome outcome;
    const auto work = [&] { outcome = run.finish(); };
    lakelet::commit(
        run.session(),
        {.operation = "step", .work = work, .replay = Replay::never, .message = name(), .does_upkeep = true});
    state_->outcome = std::move(outcome);
    run.compact();
    return run.session().base()->version;
  });
}

void StepRun::rollback() { state_->roll_back(); }

bool StepRun::is_active() const { return state_->is_active(); }

std::optional<Table> StepRun::describe(const std::string& name) {
  return state_->call([&](OpenRun& run) -> std::optional<Table> {
    if (run.session().snapshot().find(canonical_name(name)) == nullptr) return std::nullopt;
    return describe_table(run.session(), canonical_name(name));
  });
}

}  // namespace lakelet
