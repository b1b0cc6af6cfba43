// Any order of a list has the same items, and any order of a text has the same characters. A text that was joined by
// punctuation also has the same pieces between its separators, apart from the punctuation at their ends. That holds
// even if the values have the separator in them, or if brackets are put around the whole, as json_group_array does.
#include "views/ties/shuffles.h"

#include "columnar/expressions/lambdas.h"
#include "plan/retirement/time_functions.h"
#include "plan/translation/bound_query.h"
#include "plan/translation/stable_order.h"

namespace lakelet {
namespace {

using duckdb::ExpressionClass;

constexpr const char* punctuation = "[[:punct:][:space:]]";

bool is_list(const Expression& expression) { return expression.return_type.id() == LogicalTypeId::LIST; }
bool is_text(const Expression& expression) { return expression.return_type.id() == LogicalTypeId::VARCHAR; }

bool is_punctuation(const Expression& expression) {
  const duckdb::Value* value = constant_in(expression);
  const auto is_mark = [](unsigned char byte) {
    return byte < 128 && (std::ispunct(byte) != 0 || std::isspace(byte) != 0);
  };
  return value != nullptr && std::ranges::all_of(value->ToString(), is_mark);
}

/// The aggregate that a call of list_aggregate applies, or an empty text.
std::string aggregate_of_list(const Expression& expression) {
  const auto* call = call_of(expression, {"list_aggr", "list_aggregate", "array_aggr", "array_aggregate", "aggregate"});
  const duckdb::Value* name = call != nullptr && call->children.size() > 1 ? constant_in(*call->children[1]) : nullptr;
  return name != nullptr ? name->ToString() : "";
}

bool is_first_argument(const Expression& expression, const Expression& child) {
  return expression.GetExpressionClass() == ExpressionClass::BOUND_FUNCTION &&
         expression.Cast<duckdb::BoundFunctionExpression>().children[0].get() == &child;
}

bool maps_each_item(const Expression& expression) {
  const auto* call = call_of(expression, {"list_transform", "array_transform", "list_apply", "array_apply", "apply",
                                          "list_filter", "array_filter", "filter"});
  const duckdb::ListLambdaBindData* lambda = call != nullptr ? lambda_of(*call) : nullptr;
  return lambda != nullptr && !lambda->has_index;
}

/// The same string_agg over an empty text for each row, which gives its separators alone.
Term of_empty_texts(const Expression& collector) {
  ExpressionPtr copy = collector.Copy();
  ExpressionPtr empty = Term(duckdb::Value("")).copy();
  if (copy->IsWindow()) {
    auto& window = copy->Cast<duckdb::BoundWindowExpression>();
    window.children[0] = std::move(empty);
    window.distinct = false;
    window.arg_orders.clear();
  } else {
    auto& aggregate = copy->Cast<duckdb::BoundAggregateExpression>();
    aggregate.children[0] = std::move(empty);
    aggregate.aggr_type = duckdb::AggregateType::NON_DISTINCT;
    aggregate.order_bys = nullptr;
  }
  return copy;
}

}  // namespace

bool ignores_shuffle(const Expression& expression, const Expression& child) {
  if (!is_list(child) && !is_text(child)) return false;
  const ExpressionType kind = expression.GetExpressionType();
  if (kind == ExpressionType::OPERATOR_IS_NULL || kind == ExpressionType::OPERATOR_IS_NOT_NULL) return true;
  if (!is_first_argument(expression, child)) return false;
  if (call_of(expression, {"len", "length", "strlen", "char_length", "character_length"}) != nullptr) return true;
  return is_list(child) &&
         (is_one_of(aggregate_of_list(expression), {"min", "max", "count"}) ||
          call_of(expression, {"list_sort", "array_sort", "list_reverse_sort", "array_reverse_sort", "array_length",
                               "list_contains", "list_has", "array_contains", "array_has", "list_has_any",
                               "list_has_all", "list_unique"}) != nullptr);
}

bool passes_shuffle(const Expression& expression, const Expression& child) {
  if ((!is_list(child) && !is_text(child)) || (!is_list(expression) && !is_text(expression))) return false;
  const ExpressionClass kind = expression.GetExpressionClass();
  if (kind == ExpressionClass::BOUND_CAST) return is_list(child) || is_text(expression);
  if (kind == ExpressionClass::BOUND_CASE || expression.GetExpressionType() == ExpressionType::OPERATOR_COALESCE) {
    return true;
  }
  if (call_of(expression, {"||", "concat", "concat_ws", "list_concat", "list_cat", "array_concat", "array_cat"})) {
    return is_list(child) == is_list(expression);
  }
  if (!is_first_argument(expression, child)) return false;
  if (is_text(child)) return call_of(expression, {"upper", "ucase", "lower", "lcase"}) != nullptr;
  return maps_each_item(expression) || collects_rows(aggregate_of_list(expression)) ||
         call_of(expression, {"list_distinct", "array_distinct", "flatten", "to_json", "array_to_json"}) != nullptr;
}

const Expression* wrapped_text(const Expression& expression) {
  const bool wraps = expression.GetExpressionClass() == ExpressionClass::BOUND_CAST ||
                     expression.GetExpressionType() == ExpressionType::OPERATOR_COALESCE ||
                     call_of(expression, {"||", "concat", "upper", "ucase", "lower", "lcase"}) != nullptr;
  if (!wraps || !is_text(expression)) return nullptr;
  std::vector<const Expression*> others;
  duckdb::ExpressionIterator::EnumerateChildren(expression, [&](const Expression& child) {
    if (!is_punctuation(child)) others.push_back(&child);
  });
  return others.size() == 1 && is_text(*others[0]) ? others[0] : nullptr;
}

Term doubt_of_shuffled_call(ClientContext& context, const Expression& collector,
                            const std::function<Term(const Term&)>& add_call) {
  if (collector.return_type.id() != LogicalTypeId::VARCHAR) return constant_of(Doubt::shuffled);
  const Term separators = add_call(of_empty_texts(collector));
  const Term is_marked =
      call(context, "regexp_full_match", {separators, duckdb::Value(fmt::format("{}+", punctuation))});
  // Values often have spaces in them, so any other character of the separator makes for longer pieces.
  const Term mark =
      call(context, "ascii", {call(context, "concat", {call(context, "ltrim", {separators}), duckdb::Value(" ")})});
  return if_then(is_marked, cast_to(context, mark, LogicalType::UTINYINT), constant_of(Doubt::shuffled));
}

std::string parts_in_any_order(const std::string& value, const std::string& doubt, const LogicalType& type) {
  constexpr const char* of_list = "{value}_items := CASE WHEN {doubt} = {shuffled} THEN list_sort({value}) END";
  constexpr const char* of_text = R"(
    {value}_characters := CASE WHEN {doubt} = {shuffled} OR {doubt} > {open} THEN list_sort(string_split({value}, '')) END,
    {value}_pieces := CASE WHEN {doubt} > {open} THEN list_sort(list_transform(string_split({value}, chr({doubt})),
      lambda piece: regexp_replace(regexp_replace(piece, '^{mark}+', ''), '{mark}+$', ''))) END)";
  return fmt::format(fmt::runtime(type.id() == LogicalTypeId::LIST ? of_list : of_text), fmt::arg("value", value),
                     fmt::arg("doubt", doubt), fmt::arg("shuffled", static_cast<int>(Doubt::shuffled)),
                     fmt::arg("open", static_cast<int>(Doubt::open)), fmt::arg("mark", punctuation));
}

}  // namespace lakelet
