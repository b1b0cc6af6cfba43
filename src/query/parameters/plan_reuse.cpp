#include "query/parameters/plan_reuse.h"

#include <duckdb/common/serializer/binary_serializer.hpp>
#include <duckdb/common/serializer/memory_stream.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>

#include "query/parameters/generic_plan.h"
#include "query/parameters/plan_premises.h"
#include "query/session.h"

namespace lakelet {
namespace {

constexpr const char* watcher_name = "lakelet_plan_watcher";
/// A statement beyond these would push many others out of the cache.
constexpr std::size_t most_parameters = 1024;
constexpr std::size_t most_signature_bytes = 32 << 10;

struct PlanWatcher final : duckdb::ClientContextState {
  std::function<void(LogicalOperator&)> on_optimized;
};

/// What is known of a statement that has run before. Thread-safe.
class KnownStatement {
 public:
  KnownStatement(Connection& connection, LogicalOperator& usual_plan)
      : premises(connection), scans(outline_scans(usual_plan)), is_refused(!scans) {}

  /// Null if other executions have all its plans.
  std::unique_ptr<GenericPlan> take_plan() {
    const std::scoped_lock lock(mutex_);
    const auto idle = std::ranges::find_if(idle_plans_, [](const auto& plan) { return plan != nullptr; });
    return idle != idle_plans_.end() ? std::move(*idle) : nullptr;
  }

  void give_back(std::unique_ptr<GenericPlan> plan) {
    plan->unload();
    const std::scoped_lock lock(mutex_);
    if (const auto free = std::ranges::find_if(idle_plans_, std::logical_not()); free != idle_plans_.end())
      *free = std::move(plan);
  }

  const PlanPremises premises;
  const std::optional<std::vector<ScanOutline>> scans;
  /// Whether it has turned out to have no generic plan, or a worse one.
  std::atomic<bool> is_refused;

 private:
  std::mutex mutex_;
  std::array<std::unique_ptr<GenericPlan>, 4> idle_plans_;
};

/// The cache never replaces an entry, so this holds what is replaced when its premises fail. Thread-safe.
class CacheEntry {
 public:
  /// Null until the statement has been planned.
  std::shared_ptr<KnownStatement> get() const {
    const std::scoped_lock lock(mutex_);
    return known_;
  }

  void set(std::shared_ptr<KnownStatement> known) const {
    const std::scoped_lock lock(mutex_);
    known_.swap(known);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::shared_ptr<KnownStatement> known_;
};

/// DuckDB drops this when the execution ends in whatever way, just after its executor.
struct LentPlan final : duckdb::PreparedStatementData {
  LentPlan(const Connection& user, std::shared_ptr<KnownStatement> lender, std::unique_ptr<GenericPlan> lent)
      : PreparedStatementData(user.statement_type()),
        connection(user),
        owner(std::move(lender)),
        plan(std::move(lent)) {}
  LentPlan(const LentPlan&) = delete;
  LentPlan& operator=(const LentPlan&) = delete;
  ~LentPlan() {
    // A generic plan checks its conditions again above the scans, which for many rows costs more than planning does.
    constexpr std::uint64_t most_rows = 50'000;
    if (connection.rows_scanned() > most_rows) owner->is_refused = true;
    physical_plan.reset();
    owner->give_back(std::move(plan));
  }

  const Connection& connection;
  std::shared_ptr<KnownStatement> owner;
  std::unique_ptr<GenericPlan> plan;
};

bool is_candidate(const Connection& connection, const duckdb::SQLStatement& statement, const Parameters& values) {
  const auto has_value = [&](const auto& parameter) { return values.contains(parameter.first); };
  return !values.empty() && values.size() <= most_parameters && is_query_or_write(statement) &&
         !statement.query.empty() && connection.scope() == Connection::Scope::user &&
         !connection.lookups().overrides_anything() && values.size() == statement.named_param_map.size() &&
         std::ranges::all_of(statement.named_param_map, has_value);
}

/// Spells out all that a plan has built in of the statement and its parameters.
Bytes signature_of(const duckdb::SQLStatement& statement, const OpenParameters& open, const Parameters& values) {
  duckdb::MemoryStream bytes;
  const auto write_text = [&](const std::string& text) {
    bytes.WriteData(duckdb::const_data_ptr_cast(text.c_str()), text.size() + 1);
  };
  write_text(statement.query);
  for (const auto& [name, position] : statement.named_param_map) {
    write_text(name);
    const duckdb::Value& value = values.at(name).GetValue();
    const auto found = open.find(name);
    bytes.Write(found == open.end());
    if (found == open.end()) {
      duckdb::BinarySerializer::Serialize(value, bytes);
    } else if (found->second == Openness::one_type) {
      duckdb::BinarySerializer::Serialize(value.type(), bytes);
    }
  }
  return {duckdb::const_char_ptr_cast(bytes.GetData()), bytes.GetPosition()};
}

std::shared_ptr<const CacheEntry> entry_for(Cache& cache, const Bytes& signature) {
  const auto key = std::bit_cast<std::array<std::uint64_t, 2>>(fingerprint(signature));
  if (auto found = cache.find<CacheEntry>(key[0], key[1])) return found;
  // DuckDB does not say how much memory a plan takes, so the size is a guess.
  auto entry = std::make_shared<const CacheEntry>();
  cache.insert(key[0], key[1], entry, (32 << 10) + 64 * signature.size());
  return entry;
}

/// Returns null if this execution has to be planned in the usual way.
std::unique_ptr<GenericPlan> loaded_plan(Connection& connection, KnownStatement& known,
                                         const duckdb::SQLStatement& statement, const OpenParameters& open,
                                         const Parameters& values) {
  if (known.is_refused) return nullptr;
  std::unique_ptr<GenericPlan> plan = known.take_plan();
  if (!plan) plan = GenericPlan::make(connection, statement, open, values);
  if (plan && !plan->load(connection, values)) {
    known.give_back(std::move(plan));
    return nullptr;
  }
  if (plan && plan->is_as_good_as(known.scans.value())) return plan;
  known.is_refused = true;
  return nullptr;
}

}  // namespace

void watch_optimized_plans(duckdb::DBConfig& config) {
  duckdb::OptimizerExtension extension;
  extension.optimize_function = [](duckdb::OptimizerExtensionInput& input, duckdb::unique_ptr<LogicalOperator>& plan) {
    if (const auto watcher = input.context.registered_state->Get<PlanWatcher>(watcher_name))
      watcher->on_optimized(*plan);
  };
  duckdb::OptimizerExtension::Register(config, std::move(extension));
}

PlanReuse::PlanReuse(Connection& connection, duckdb::SQLStatement& statement, const Parameters& values)
    : context_(connection.context()) {
  if (!is_candidate(connection, statement, values)) return;
  const OpenParameters open = find_open_parameters(statement, values);
  const Bytes signature = signature_of(statement, open, values);
  if (signature.size() > most_signature_bytes) return;
  const auto entry = entry_for(connection.session().database().plans(), signature);
  std::shared_ptr<KnownStatement> known = entry->get();
  if (known && known->premises.hold_for(connection)) {
    std::unique_ptr<GenericPlan> plan = loaded_plan(connection, *known, statement, open, values);
    if (!plan) return;
    const auto lent = duckdb::make_shared_ptr<LentPlan>(connection, std::move(known), std::move(plan));
    lent->plan->describe(context_, *lent);
    plan_ = lent;
    return;
  }
  // This cannot wait until DuckDB returns, since by then other threads may be writing to the transaction.
  const auto watcher = duckdb::make_shared_ptr<PlanWatcher>();
  watcher->on_optimized = [&connection, entry](LogicalOperator& plan) {
    entry->set(std::make_shared<KnownStatement>(connection, plan));
  };
  context_.registered_state->Insert(watcher_name, watcher);
  is_watching_ = true;
}

PlanReuse::~PlanReuse() {
  if (is_watching_) context_.registered_state->Remove(watcher_name);
}

}  // namespace lakelet
