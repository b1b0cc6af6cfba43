#include "views/failures/probe.h"

#include "query/session.h"
#include "views/failures/wording.h"

namespace lakelet {
namespace {

/// Evaluates a probe's expression on one thread.
class ProbeState final : public duckdb::FunctionLocalState {
 public:
  ProbeState(ClientContext& context, const Probe& probe)
      : expression_(resolve(probe.expression, probe.arguments)),
        executor_(context, *expression_),
        is_condition_(probe.site.is_condition) {}

  void evaluate(DataChunk& rows, Vector& result) {
    if (!is_condition_) return executor_.ExecuteExpression(rows, result);
    SelectionVector passed(rows.size());
    const idx_t count = executor_.SelectExpression(rows, passed);
    auto* values = FlatVector::GetData<bool>(result);
    std::fill_n(values, rows.size(), false);
    for (idx_t i = 0; i < count; ++i) values[passed[i]] = true;
  }

 private:
  ExpressionPtr expression_;
  duckdb::ExpressionExecutor executor_;
  bool is_condition_;
};

struct ProbeBinding final : duckdb::FunctionData {
  explicit ProbeBinding(std::shared_ptr<const Probe> bound) : probe(std::move(bound)) {}

  duckdb::unique_ptr<FunctionData> Copy() const override { return make_uniq<ProbeBinding>(probe); }
  bool Equals(const FunctionData& other) const override { return probe == other.Cast<ProbeBinding>().probe; }

  std::shared_ptr<const Probe> probe;
};

std::vector<duckdb::Value> values_at(DataChunk& rows, idx_t row) {
  std::vector<duckdb::Value> values;
  for (const Vector& column : rows.data) values.push_back(column.GetValue(row));
  return values;
}

}  // namespace

const duckdb::Value& Catch::value_of(const Term& argument) const {
  return values.at(std::ranges::find(probe->arguments, argument) - probe->arguments.begin());
}

duckdb::Value Catch::evaluate(ClientContext& context, const Term& part) const {
  BorrowedChunk row(1);
  for (const duckdb::Value& value : values) row.data.emplace_back(value);
  const ExpressionPtr resolved = resolve(part, probe->arguments);
  Vector result(part.type());
  duckdb::ExpressionExecutor(context, *resolved).ExecuteExpression(row, result);
  return result.GetValue(0);
}

Term ProbeSet::place(Probe probe) {
  const auto shared = std::make_shared<const Probe>(std::move(probe));
  const LogicalType& type = shared->expression.type();
  duckdb::ScalarFunction function(fmt::format("lakelet_probe_{}", probe_count_++), types_of(shared->arguments), type,
                                  [this, shared](DataChunk& arguments, duckdb::ExpressionState& state, Vector& result) {
                                    run(shared, arguments, state, result);
                                  });
  function.stability = duckdb::FunctionStability::VOLATILE;
  function.null_handling = duckdb::FunctionNullHandling::SPECIAL_HANDLING;
  // DuckDB does not reorder conditions that can throw.
  function.errors = duckdb::FunctionErrors::CAN_THROW_RUNTIME_ERROR;
  function.init_local_state = [](duckdb::ExpressionState& state, const duckdb::BoundFunctionExpression& /*call*/,
                                 duckdb::FunctionData* binding) -> duckdb::unique_ptr<duckdb::FunctionLocalState> {
    return make_uniq<ProbeState>(state.GetContext(), *binding->Cast<ProbeBinding>().probe);
  };
  duckdb::vector<ExpressionPtr> arguments;
  for (const Term& argument : shared->arguments) arguments.push_back(argument.copy());
  return make_uniq<duckdb::BoundFunctionExpression>(type, std::move(function), std::move(arguments),
                                                    make_uniq<ProbeBinding>(shared));
}

void ProbeSet::run(const std::shared_ptr<const Probe>& probe, DataChunk& arguments, duckdb::ExpressionState& state,
                   Vector& result) {
  auto& own = duckdb::ExecuteFunctionState::GetFunctionState(state)->Cast<ProbeState>();
  if (probe->seeks_match) {
    own.evaluate(arguments, result);
    const bool* matches = FlatVector::GetData<bool>(result);
    const idx_t row = std::find(matches, matches + arguments.size(), true) - matches;
    if (row != arguments.size()) meet({probe, values_at(arguments, row)});
    return;
  }
  const auto attempt = [&](DataChunk& rows, Vector& values) -> std::optional<std::string> {
    try {
      own.evaluate(rows, values);
      return std::nullopt;
    } catch (const std::exception& error) {
      return bare_message(duckdb::ErrorData(error).RawMessage(), "");
    }
  };
  // A failed evaluation leaves its vector half written.
  Vector whole(result.GetType(), arguments.size());
  if (!attempt(arguments, whole)) return result.Reference(whole);
  for (idx_t row = 0; row < arguments.size(); ++row) {
    Connection::of(state.GetContext()).session().workspace().cancellation.check();
    SelectionVector only(1);
    only.set_index(0, row);
    BorrowedChunk one(arguments, arguments.ColumnCount());
    one.Slice(only, 1);
    Vector value(result.GetType(), 1);
    const std::optional<std::string> message = attempt(one, value);
    if (message) meet({probe, values_at(arguments, row), *message});
    result.SetValue(row, message ? duckdb::Value(result.GetType()) : value.GetValue(0));
  }
}

void ProbeSet::meet(Catch row) {
  // Where a whole column is bad, the row of the first error is no better than any other, and each one costs a throw.
  constexpr std::size_t most_alike_rows = 2 * chunk_rows;
  const std::scoped_lock lock(mutex_);
  if (!caught_ && row.message != wanted_message_) {
    if (!are_messages_alike(row.message, wanted_message_)) return;
    if (!alike_) alike_ = row;
    if (++alike_count_ < most_alike_rows) return;
    row = *alike_;
  }
  if (!caught_) caught_ = std::move(row);
  throw duckdb::InvalidInputException("a probe has found its row");
}

}  // namespace lakelet
