#include "upkeep/named_versions.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/tableref/at_clause.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression_binder/constant_binder.hpp>

#include "catalog/history.h"
#include "catalog/objects/dependencies.h"
#include "catalog/objects/sql_names.h"
#include "query/objects/object_parsing.h"
#include "query/session.h"

namespace lakelet {
namespace {

using duckdb::ParsedExpression;
using duckdb::ParsedExpressionIterator;
using duckdb::Value;

using Argument = duckdb::unique_ptr<ParsedExpression>;

/// Where a piece of SQL stands.
struct Surroundings {
  const Snapshot& snapshot;
  std::string schema = default_schema;
  /// In a table macro, the values of its parameters.
  std::map<std::string, Argument, NameOrder> arguments{};

  Argument with_arguments(const ParsedExpression& expression) const {
    Argument copy = expression.Copy();
    substitute(copy);
    return copy;
  }

  void substitute(Argument& expression) const {
    if (expression->GetExpressionClass() != duckdb::ExpressionClass::COLUMN_REF)
      return ParsedExpressionIterator::EnumerateChildren(*expression, [&](Argument& child) { substitute(child); });
    const auto value = arguments.find(expression->Cast<duckdb::ColumnRefExpression>().GetColumnName());
    if (value != arguments.end()) expression = value->second->Copy();
  }
};

class Finder {
 public:
  Finder(Connection& connection, const Ref& ref, Timestamp refreshed_at)
      : connection_(connection), ref_(ref), refreshed_at_(refreshed_at) {}

  template <class Tree>
  void visit(Tree& tree, const Surroundings& around) {
    NameWalker([&](const SqlName& name) { visit_name(name, around); }).walk(tree);
  }

  /// `call` is that of a table macro, or null.
  void visit_object(const ObjectPtr& object, const duckdb::FunctionExpression* call, const Surroundings& around) {
    if (!object || object->kind == ObjectKind::type || object->kind == ObjectKind::comment) return;
    std::string visit_key = fmt::format("{} {} {}", around.snapshot.version, around.schema, object->key());
    if (call != nullptr) visit_key += around.with_arguments(*call)->ToString();
    if (!visited_.insert(visit_key).second) return;
    if (object->kind == ObjectKind::plain_view)
      return visit(*parse_view_query(object->sql)->node, {around.snapshot, object->named.schema});
    const auto macro = parse_stored_macro(*object);
    for (const auto& overload : macro->macros) {
      Surroundings inside{around.snapshot, around.schema};
      for (const auto& [parameter, value] : overload->default_parameters) inside.arguments[parameter] = value->Copy();
      for (std::size_t i = 0; call != nullptr && i < std::min(call->children.size(), overload->parameters.size());
           ++i) {
        const std::string& given = call->children[i]->GetAlias();
        inside.arguments[given.empty() ? overload->parameters[i]->GetName() : given] =
            around.with_arguments(*call->children[i]);
      }
      visit(*overload, inside);
    }
  }

  std::vector<NamedVersion> found;

 private:
  void visit_name(const SqlName& name, const Surroundings& around) {
    const std::optional<std::string> key = name.key();
    if (!key) return;
    const auto key_in = [&](const Snapshot& snapshot) {
      return keys_tried(snapshot, *key, name.is_qualified(), around.schema).back();
    };
    if (name.at != nullptr) {
      const std::size_t before = found.size();
      add(split_key(key_in(around.snapshot)).second, *name.at->ExpressionMutable(),
          StringUtil::CIEquals(name.at->Unit(), "version"), false);
      // A plain view of that version may name still older ones.
      if (const SnapshotPtr past = found.size() > before ? retained_snapshot(found.back().as_of) : nullptr)
        visit_object(find_record(past->records.objects, key_in(*past)), nullptr, {*past});
    } else if (name.call != nullptr && StringUtil::CIEquals(name.name, "table_changes")) {
      visit_changes(*name.call, around);
    } else {
      visit_object(find_record(around.snapshot.records.objects, key_in(around.snapshot)), name.call, around);
    }
  }

  void visit_changes(const duckdb::FunctionExpression& call, const Surroundings& around) {
    if (call.children.size() < 2) return;
    const Value name = evaluate(*around.with_arguments(*call.children[0]), LogicalType::VARCHAR, refreshed_at_);
    if (name.IsNull()) return;
    for (std::size_t i = 1; i < call.children.size(); ++i)
      add(canonical_name(name.ToString()), *around.with_arguments(*call.children[i]), true, true);
  }

  SnapshotPtr retained_snapshot(const AsOf& as_of) const {
    try {
      Log& log = connection_.session().database().log();
      return snapshot_at(log, *log.known(), ref_, as_of);
    } catch (const NotFoundError&) {
      return nullptr;
    }
  }

  void add(std::string table, const ParsedExpression& expression, bool is_version, bool needs_later) {
    // More than a year, and no whole number of any unit, so that no rounding of the time hides the difference.
    constexpr std::chrono::seconds much_later(40'000'001);
    const LogicalType type = is_version ? LogicalType::UBIGINT : LogicalType::TIMESTAMP_TZ;
    const Value value = evaluate(expression, type, refreshed_at_);
    if (value.IsNull() || (is_version && value.GetValue<Version>() == 0)) return;
    const AsOf as_of =
        is_version ? AsOf{.version = value.GetValue<Version>()}
                   : AsOf{.timestamp = Timestamp(std::chrono::microseconds(value.GetValueUnsafe<std::int64_t>()))};
    const bool moves = !Value::NotDistinctFrom(value, evaluate(expression, type, refreshed_at_ + much_later));
    found.push_back({std::move(table), as_of, needs_later || moves});
  }

  /// Evaluates the expression at the time `now`. Returns NULL if it is not a constant of that type.
  Value evaluate(const ParsedExpression& expression, const LogicalType& type, Timestamp now) {
    ClientContext& context = connection_.context();
    connection_.set_time(now);
    try {
      auto copy = expression.Copy();
      const auto binder = duckdb::Binder::CreateBinder(context);
      const auto bound = duckdb::ConstantBinder(*binder, context, "AT").Bind(copy);
      return duckdb::ExpressionExecutor::EvaluateScalar(context, *bound, true).CastAs(context, type);
    } catch (const duckdb::Exception&) {
      return Value(type);
    }
  }

  Connection& connection_;
  const Ref& ref_;
  Timestamp refreshed_at_;
  std::set<std::string> visited_;
};

}  // namespace

std::vector<NamedVersion> named_versions(Connection& connection, const Ref& ref, const View& view) {
  const ViewSettings& settings = view.definition->settings;
  connection.set_time_zone(settings.time_zone);
  Finder finder(connection, ref, view.refreshed_at);
  finder.visit(*parse_view_query(settings.query)->node, {*ref.head});
  return std::move(finder.found);
}

std::vector<NamedVersion> versions_named_by_objects(Connection& connection, const Ref& ref, Timestamp now) {
  const Records<SqlObject>& objects = ref.head->records.objects;
  if (std::ranges::none_of(objects, [](const auto& entry) { return entry.second->named.reads_history; })) return {};
  Finder finder(connection, ref, now);
  for (const auto& [key, object] : objects) finder.visit_object(object, nullptr, {*ref.head});
  return std::move(finder.found);
}

}  // namespace lakelet
