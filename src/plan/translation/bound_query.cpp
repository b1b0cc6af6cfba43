#include "plan/translation/bound_query.h"

#include <duckdb/catalog/catalog_entry/macro_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/common/types/time.hpp>
#include <duckdb/planner/expression/list.hpp>
#include <duckdb/planner/expression_binder/constant_binder.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/planner.hpp>

#include "columnar/expressions/lambdas.h"
#include "plan/term.h"
#include "plan/translation/early_values.h"
#include "query/catalog/lake_table.h"
#include "query/objects/object_entries.h"
#include "query/objects/object_parsing.h"
#include "query/session.h"
#include "query/withheld_time.h"

namespace lakelet {
namespace {

/// Text without an offset gets the one that the time zone has by the machine's clock.
bool may_take_todays_offset(const duckdb::BoundCastExpression& cast) {
  if (cast.return_type.id() != LogicalTypeId::TIME_TZ || cast.child->return_type.id() != LogicalTypeId::VARCHAR) {
    return false;
  }
  if (cast.child->GetExpressionClass() != duckdb::ExpressionClass::BOUND_CONSTANT) return true;
  const std::string text = cast.child->Cast<duckdb::BoundConstantExpression>().value.ToString();
  idx_t end = 0;
  duckdb::dtime_tz_t time{};
  bool has_offset = false;
  return duckdb::Time::TryConvertTimeTZ(text.data(), text.size(), end, time, has_offset) && !has_offset;
}

class Dependencies final : public duckdb::LogicalOperatorVisitor {
 public:
  Dependencies(Connection& connection, BoundQuery& query) : connection_(connection), query_(query) {}
  Dependencies(const Dependencies&) = delete;
  Dependencies& operator=(const Dependencies&) = delete;
  ~Dependencies() override {
    for (auto& [view, written] : written_views_) view->query = std::move(written);
    for (auto& [macro, written] : written_macros_) macro->macros = std::move(written);
  }

  void note(Stability stability, const std::string& construct) {
    if (stability <= query_.stability) return;
    query_.stability = stability;
    query_.unstable_construct = construct;
  }

  /// Visits whatever the binder looks up, which includes what a macro or query() names and what it makes a constant of.
  void visit_entry(duckdb::CatalogEntry& entry) {
    if (entry.type == duckdb::CatalogType::TABLE_ENTRY) return;
    if (delay_within(entry)) return;
    if (describes_argument(entry.name)) describing_function_ = entry.name;
    if (is_one_of(entry.name, {"getvariable", "duckdb_variables"})) {
      throw UnsupportedError("a view cannot read a variable, since the lake does not store those",
                             "write the value into the query, or keep it in a table of one row");
    }
    if (entry.type != duckdb::CatalogType::SCALAR_FUNCTION_ENTRY) return;
    const auto& overloads = entry.Cast<duckdb::ScalarFunctionCatalogEntry>().functions.functions;
    const auto is_unrepeatable = [](const duckdb::ScalarFunction& overload) {
      return stability_of(overload) == Stability::unrepeatable;
    };
    if (std::ranges::all_of(overloads, is_unrepeatable)) note(Stability::unrepeatable, entry.name + "()");
  }

  /// Delays the early values of a query or a macro, whose names are looked for in `schema` first.
  template <class Tree>
  void delay_in(Tree& tree, const std::string& schema) {
    const auto may_change = [&](const duckdb::ParsedExpression& value) { return visit_early(value, schema); };
    const auto is_built_in = [&](const std::string& name) {
      return is_in_catalog(connection_, SYSTEM_CATALOG, ObjectKind::table_macro, name);
    };
    const EarlyValues early = delay_early_values(tree, {may_change, is_built_in});
    if (query_.fixed_construct.empty()) query_.fixed_construct = early.fixed_construct;
    if (!early.describing_construct.empty()) note(Stability::unrepeatable, early.describing_construct);
  }

  /// No parse tree shows a subquery that a macro passes to a function such as typeof. Its tables are then not scanned.
  void check_all_are_scanned(const NameSet& requested) {
    if (describing_function_.empty() || written_macros_.empty()) return;
    for (const std::string& name : requested) {
      const Relation* relation = connection_.session().snapshot().find(name);
      if (relation != nullptr && std::ranges::count(query_.inputs, relation->table->id, &ViewInput::table_id) == 0)
        note(Stability::unrepeatable, describing_function_ + "() of a subquery");
    }
  }

  /// Visits a value that the binder works out, and so leaves no trace of in the plan. False if it never changes.
  bool visit_early(const duckdb::ParsedExpression& value, const std::string& schema) {
    ClientContext& context = connection_.context();
    ExpressionPtr bound;
    try {
      auto copy = value.Copy();
      const auto binder = duckdb::Binder::CreateBinder(context);
      if (schema != default_schema) binder->SetSearchPath(duckdb::Catalog::GetCatalog(context, catalog_name), schema);
      bound = duckdb::ConstantBinder(*binder, context, "").Bind(copy);
    } catch (const duckdb::Exception&) {
      return false;  // It needs the rest of the query, and so stays in the plan.
    }
    BoundQuery part;
    Dependencies(connection_, part).VisitExpression(&bound);
    note(part.stability, part.unstable_construct);
    return part.stability != Stability::inputs_only;
  }

  void add_input(const Relation& relation) {
    if (std::ranges::count(query_.inputs, relation.table->id, &ViewInput::table_id) != 0) return;
    query_.inputs.push_back({relation.name, relation.table->id, {}, relation.table->row_count});
  }

  void VisitOperator(LogicalOperator& node) override {
    // Before any optimizer has run, only DESCRIBE leaves its rows in the plan.
    if (node.type == duckdb::LogicalOperatorType::LOGICAL_CHUNK_GET) note(Stability::unrepeatable, "DESCRIBE");
    if (node.type == duckdb::LogicalOperatorType::LOGICAL_GET) visit_scan(node.Cast<duckdb::LogicalGet>());
    if (node.type == duckdb::LogicalOperatorType::LOGICAL_SAMPLE) note(Stability::unrepeatable, "USING SAMPLE");
    LogicalOperatorVisitor::VisitOperator(node);
  }

 protected:
  using LogicalOperatorVisitor::VisitReplace;
  ExpressionPtr VisitReplace(duckdb::BoundFunctionExpression& call, ExpressionPtr* /*slot*/) override {
    note(stability_of(call), (call.function.name == "get_current_timestamp" ? "now" : call.function.name) + "()");
    if (duckdb::ListLambdaBindData* lambda = lambda_of(call)) VisitExpression(&lambda->lambda_expr);
    return nullptr;
  }
  ExpressionPtr VisitReplace(duckdb::BoundCastExpression& cast, ExpressionPtr* /*slot*/) override {
    if (may_take_todays_offset(cast) && !is_one_of(connection_.time_zone(), {"UTC", "Etc/UTC"})) {
      note(Stability::unrepeatable, "a cast of text to TIMETZ outside UTC");
    }
    return nullptr;
  }
  ExpressionPtr VisitReplace(duckdb::BoundAggregateExpression& call, ExpressionPtr* /*slot*/) override {
    note_aggregate(call.function);
    return nullptr;
  }
  ExpressionPtr VisitReplace(duckdb::BoundWindowExpression& call, ExpressionPtr* /*slot*/) override {
    if (call.aggregate) note_aggregate(*call.aggregate);
    return nullptr;
  }

 private:
  /// The binder is about to write out a plain view or a macro of the lake, so until this is destroyed the entry has a
  /// tree whose early values are delayed. Returns false for any other entry.
  bool delay_within(duckdb::CatalogEntry& entry) {
    using enum duckdb::CatalogType;
    if (entry.internal || (entry.type != VIEW_ENTRY && entry.type != MACRO_ENTRY && entry.type != TABLE_MACRO_ENTRY))
      return false;
    if (entry.type == VIEW_ENTRY) {
      auto& view = entry.Cast<duckdb::ViewCatalogEntry>();
      auto written = duckdb::unique_ptr_cast<duckdb::SQLStatement, duckdb::SelectStatement>(view.query->Copy());
      if (written_views_.try_emplace(&view, std::move(written)).second) delay_in(*view.query->node, view.schema.name);
      return true;
    }
    auto& macro = entry.Cast<duckdb::MacroCatalogEntry>();
    const auto [written, is_new] = written_macros_.try_emplace(&macro);
    if (!is_new) return true;
    for (const auto& overload : macro.macros) written->second.push_back(overload->Copy());
    for (const auto& overload : macro.macros) delay_in(*overload, macro.schema.name);
    return true;
  }

  void note_aggregate(const duckdb::AggregateFunction& function) {
    const bool exact =
        is_one_of(function.name, {"sum",           "avg",           "mean",       "min",      "max",       "median",
                                  "quantile_cont", "quantile_disc", "first",      "last",     "any_value", "arg_min",
                                  "arg_max",       "var_pop",       "var_samp",   "variance", "stddev",    "stddev_pop",
                                  "stddev_samp",   "covar_pop",     "covar_samp", "corr"});
    if (function.return_type.IsFloating() && !exact) query_.rounding_aggregate = function.name;
  }

  void visit_scan(const duckdb::LogicalGet& scan) {
    const LakeTable* table = LakeTable::of(scan);
    if (table == nullptr) {
      if (!is_one_of(scan.function.name,
                     {"range", "generate_series", "unnest", "repeat", "repeat_row", "json_each", "json_tree"})) {
        note(Stability::unrepeatable, scan.function.name + "()");
      }
      return;
    }
    for (const duckdb::ColumnIndex& column : scan.GetColumnIds()) {
      if (!LakeTable::is_row_id(column.GetPrimaryIndex())) continue;
      throw UnsupportedError("a view cannot read _row_id", "use a primary key to tell rows apart");
    }
    if (!table->pinned()) add_input(table->relation());
  }

  Connection& connection_;
  BoundQuery& query_;
  std::map<duckdb::ViewCatalogEntry*, duckdb::unique_ptr<duckdb::SelectStatement>> written_views_;
  std::map<duckdb::MacroCatalogEntry*, duckdb::vector<duckdb::unique_ptr<duckdb::MacroFunction>>> written_macros_;
  std::string describing_function_;
};

void bind_statement(Connection& connection, const duckdb::SQLStatement& statement, Dependencies& dependencies,
                    BoundQuery& query) {
  duckdb::Planner planner(connection.context());
  planner.binder->SetCatalogLookupCallback(
      [&](duckdb::CatalogEntry& entry) { connection.capture_errors([&] { dependencies.visit_entry(entry); }); });
  planner.CreatePlan(statement.Copy());
  planner.binder->SetCatalogLookupCallback(nullptr);
  query.binder = planner.binder;
  query.plan = std::move(planner.plan);
  // As in CREATE TABLE AS, a repeated name gets a number.
  duckdb::QueryResult::DeduplicateColumns(planner.names);
  for (idx_t i = 0; i < planner.names.size(); ++i) query.columns.push_back({0, planner.names[i], planner.types[i]});
}

/// Binds with the time withheld. Returns false if that failed, and the binder had asked for the time.
bool bind_without_time(Connection& connection, const duckdb::SQLStatement& statement, Dependencies& dependencies,
                       BoundQuery& query) {
  const WithheldTime time(connection.context());
  try {
    bind_statement(connection, statement, dependencies, query);
    return true;
  } catch (const std::exception&) {
    if (!time.was_asked_for()) throw;
    return false;
  }
}

void add_named_columns(const LogicalOperator& node, std::vector<NamedColumns>& scans) {
  if (node.type == duckdb::LogicalOperatorType::LOGICAL_GET) {
    const auto& scan = node.Cast<duckdb::LogicalGet>();
    NamedColumns& named = scans.emplace_back();
    if (const LakeTable* table = LakeTable::of(scan)) {
      if (!table->pinned()) named.followed_table = table->relation().table->id;
      for (const duckdb::ColumnIndex& column : scan.GetColumnIds()) {
        if (const Field* field = table->field(column.GetPrimaryIndex())) named.fields.push_back(*field);
      }
    }
  }
  for (const auto& child : node.children) add_named_columns(*child, scans);
}

}  // namespace

BoundQuery bind_query(Connection& connection, const SqlText& sql) {
  try {
    return connection.capture_errors([&] {
      const auto statement = parse_view_query(sql.text);
      BoundQuery query;
      Dependencies dependencies(connection, query);
      dependencies.delay_in(*statement->node, default_schema);

      const LookupScope lookups(connection);
      if (!bind_without_time(connection, *statement, dependencies, query)) {
        const char* construct = "the time where DuckDB needs a constant";
        dependencies.note(Stability::time, construct);
        if (query.fixed_construct.empty()) query.fixed_construct = construct;
        bind_statement(connection, *statement, dependencies, query);
      }
      dependencies.VisitOperator(*query.plan);
      dependencies.check_all_are_scanned(lookups.requested_names());
      query.uses = lookups.uses();
      // A view that is only described is not scanned, and must still be refreshed first.
      for (const std::string& name : lookups.requested_names()) {
        const Relation* relation = connection.session().snapshot().find(name);
        if (relation != nullptr && query.stability == Stability::unrepeatable) dependencies.add_input(*relation);
      }
      return query;
    });
  } catch (const std::exception& error) {
    connection.fail(duckdb::ErrorData(error), sql);
  }
}

std::vector<NamedColumns> named_columns(const BoundQuery& query) {
  std::vector<NamedColumns> scans;
  add_named_columns(*query.plan, scans);
  return scans;
}

}  // namespace lakelet
