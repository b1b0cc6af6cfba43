#include "views/retirement/arrivals.h"

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "index/sorter.h"

namespace lakelet {
namespace {

using duckdb::Value;

std::string delay_text(std::chrono::microseconds delay) {
  return Value::INTERVAL(duckdb::Interval::FromMicro(delay.count())).ToString();
}

/// A view of a table that is still empty has no time yet, and any will do to see what it is going to retire.
constexpr Nanoseconds some_time = 20'000 * one_day;

std::string remark_on_state(const Node& node, std::size_t first, const Retirement& retirement) {
  const std::size_t count = index_count(node.operation, node.inputs.size()) - tree_count(node.operation);
  std::size_t retiring = 0;
  for (std::size_t i = 0; i < count; ++i) retiring += retirement.indexes.count(first + i);
  if (retiring == count) return "retires old state";
  if (retiring != 0) return "retires old state of one side only";
  if (std::holds_alternative<JoinNode>(node.operation) || std::holds_alternative<RangeJoinNode>(node.operation) ||
      std::holds_alternative<NearestNode>(node.operation)) {
    return "cannot retire state, as a change can pair with rows of any age";
  }
  return "cannot retire state, as a change can reach any of it";
}

}  // namespace

Arrivals::Arrivals(Session& session, const ViewSpecification& view, std::vector<ViewInput> inputs, const Plan* plan,
                   const std::vector<Index>& state)
    : session_(session),
      view_(view),
      inputs_(std::move(inputs)),
      plan_(plan),
      column_(*find_bounded_column(session.snapshot(), view, inputs_)),
      bounded_{column_.input, column_.field.id} {
  for (const auto& [name, sink] : session.snapshot().records.sinks) {
    if (sink && !sink->keeps_retired && StringUtil::CIEquals(sink->view, view.name)) holding_sink_ = name;
  }
  if (progress_index() < state.size()) progress_ = read_progress(session.workspace(), state[progress_index()]);
}

std::optional<Nanoseconds> Arrivals::watermark_time() const {
  if (!progress_.newest) return std::nullopt;
  return *progress_.newest - one_microsecond * view_.settings.arrives_within->delay.count();
}

std::optional<Retirement> Arrivals::retirement_at(std::optional<Nanoseconds> time) const {
  if (plan_ == nullptr || !time) return std::nullopt;
  const std::string& zone = view_.settings.time_zone;
  return plan_retirement({session_.connection().context(), zone == "UTC" || zone == "Etc/UTC"}, *plan_, bounded_,
                         *time);
}

std::map<InputField, Value> Arrivals::limits() const {
  std::map<InputField, Value> limits;
  if (inputs_.size() > 1) limits = retirement_at(progress_.retired_before).value_or(Retirement()).tied_watermarks;
  if (const std::optional<Nanoseconds> time = holding_sink_ ? progress_.retired_before : watermark_time()) {
    // A time beyond the type's range leaves the limit where the retired state needs it.
    for (const Nanoseconds candidate : {*time, progress_.retired_before.value_or(*time)}) {
      if (const auto limit = first_time_from(candidate, column_.field.type)) limits.emplace(bounded_, *limit);
    }
  }
  return limits;
}

std::optional<Nanoseconds> Arrivals::check(const TableHistory& history, InputField column, const Value* limit) {
  Workspace& workspace = session_.workspace();
  const FieldIds& fields = inputs_[column.input].fields;
  const auto position = static_cast<idx_t>(std::ranges::find(fields, column.field) - fields.begin());
  const Bytes watermark = limit != nullptr ? encode_watermark(*limit) : "";
  // An old row that is written again as it was, or changed only where the view does not look, cancels out here.
  Sorter late(workspace, MergeRule::sum);
  ByteBuffer bytes;
  std::optional<Nanoseconds> newest = progress_.newest;
  read_net_change(workspace, history, fields, [&](DataChunk& rows, const Weight* weights) {
    if (column == bounded_) newest = std::max(newest, latest_time(rows.data[position], rows.size()));
    const RowEncoder encoder(rows, rows.ColumnCount(), Equality::exact);
    for (idx_t row = 0; row < rows.size() && limit != nullptr; ++row) {
      bytes.clear();
      encoder.column(position).encode(row, bytes);
      if (!is_below(bytes.view(), watermark)) continue;
      encoder.encode(row, bytes);
      late.add({bytes.view(), {}, weights[row]});
    }
  });
  late.drain([&](const Entry& row) {
    bytes.assign(leading_values(row.key, 1));
    refuse(column, decode_value(bytes.view(), limit->type()), row.weight > 0, *limit);
  });
  return newest;
}

void Arrivals::refuse(InputField column, const Value& value, bool is_new, const Value& limit) const {
  const ArrivalBound& bound = *view_.settings.arrives_within;
  const std::string& table = inputs_[column.input].name;
  const std::string& name = session_.snapshot().at(table).table->schema->field(column.field).name;
  const Value newest = first_time_from(*progress_.newest, column_.field.type).value_or(Value());
  std::string cause = fmt::format("arrives_within allows {} behind the newest {}, which is {}", delay_text(bound.delay),
                                  bound.column, newest.ToString());
  if (holding_sink_) cause = fmt::format("earlier state was retired before the sink {} was added", *holding_sink_);
  if (column != bounded_) cause = fmt::format("a join ties it to {}, and {}", bound.column, cause);
  throw LateRowError(
      fmt::format("{}: a late change {} a row of {} with {} = {}, and the bound is {}: {}", view_.sql().origin,
                  is_new ? "brings" : "deletes or updates", table, name, value.ToString(), limit.ToString(), cause),
      "take it in with refresh(full=True) or `lakelet run --full`, undo the change, or give arrives_within a longer "
      "delay");
}

void Arrivals::admit(const std::vector<TableHistory>& histories) {
  const std::map<InputField, Value> known = limits();
  for (const auto& [column, limit] : known) {
    if (column != bounded_) check(histories[column.input], column, &limit);
  }
  const auto limit = known.find(bounded_);
  progress_.newest = check(histories[bounded_.input], bounded_, limit != known.end() ? &limit->second : nullptr);
  prepare_sweeper();
}

void Arrivals::admit_all(std::optional<Nanoseconds> newest) {
  if (!newest) {
    read_all_rows(session_.workspace(), *session_.snapshot().at(inputs_[bounded_.input].name).table, {bounded_.field})(
        [&](DataChunk& rows, const Weight*) { newest = std::max(newest, latest_time(rows.data[0], rows.size())); });
  }
  progress_.newest = newest;
  prepare_sweeper();
}

void Arrivals::prepare_sweeper() {
  std::optional<Retirement> retirement = retirement_at(watermark_time());
  if (!holding_sink_ && (retirement || plan_ == nullptr)) progress_.retired_before = watermark_time();
  if (retirement) sweeper_.emplace(session_.workspace(), std::move(*retirement), progress_.sweeps);
}

void Arrivals::finish(std::vector<Index>& state) {
  if (sweeper_) sweeper_->sweep(state, !holding_sink_);
  state.resize(progress_index() + 1);
  write_progress(session_.workspace(), progress_, state.back());
}

std::function<std::string(const Node&)> Arrivals::remarks() const {
  const Retirement retirement = retirement_at(watermark_time().value_or(some_time)).value_or(Retirement());
  return [this, retirement, limits = limits()](const Node& node) {
    std::vector<std::string> remarks;
    std::visit(Overloaded{[&](const ScanNode& scan) {
                            const Schema& schema = *session_.snapshot().at(inputs_[scan.input].name).table->schema;
                            for (const auto& [column, limit] : limits) {
                              if (column.input != scan.input) continue;
                              remarks.push_back(fmt::format("refuses {} before {}", schema.field(column.field).name,
                                                            limit.ToString()));
                            }
                          },
                          [](const ClockNode&) {},
                          [&](const auto& operation) {
                            if constexpr (requires { operation.state; }) {
                              remarks.push_back(holding_sink_ ? "keeps all state for the sink " + *holding_sink_
                                                              : remark_on_state(node, operation.state, retirement));
                            }
                          }},
               node.operation);
    return fmt::to_string(fmt::join(remarks, "; "));
  };
}

}  // namespace lakelet
