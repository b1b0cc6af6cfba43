#include "plan/translation/translator.h"

#include "catalog/names.h"
#include "plan/translation/sets.h"
#include "query/catalog/lake_table.h"

namespace lakelet {
namespace {

using Kind = duckdb::LogicalOperatorType;

/// Adds one part of the condition of an outer join that DuckDB has kept whole. An equality of the two sides is its key.
void add_join_part(const Expression& part, const std::array<Terms, 2>& sides, JoinRule& rule) {
  if (part.GetExpressionType() == ExpressionType::CONJUNCTION_AND) {
    for (const ExpressionPtr& child : part.Cast<duckdb::BoundConjunctionExpression>().children)
      add_join_part(*child, sides, rule);
    return;
  }
  const auto is_from = [&](const Term& value, const Terms& side) {
    const Terms columns = columns_in({value});
    return !columns.empty() && intersection(columns, side) == columns;
  };
  if (const std::optional<JoinCondition> written = as_condition(part); written && written->is_equality()) {
    for (const JoinCondition& key : {*written, written->flipped()}) {
      if (is_from(key.left, sides[0]) && is_from(key.right, sides[1])) return rule.conditions.push_back(key);
    }
  }
  rule.predicates.emplace_back(part);
}

JoinRule rule_of(LogicalOperator& source) {
  JoinRule rule{.as_of = source.type == Kind::LOGICAL_ASOF_JOIN};
  if (source.type == Kind::LOGICAL_CROSS_PRODUCT) return rule;
  const auto& join = source.Cast<duckdb::LogicalJoin>();
  rule.type = join.join_type;
  if (rule.type == duckdb::JoinType::MARK) rule.mark = Term(LogicalType::BOOLEAN, {join.mark_index, 0});
  if (source.type == Kind::LOGICAL_ANY_JOIN) {
    add_join_part(*source.Cast<duckdb::LogicalAnyJoin>().condition,
                  {columns_of(*source.children[0]), columns_of(*source.children[1])}, rule);
    if (rule.predicates.size() > 1) rule.predicates = {all_of(rule.predicates)};
    return rule;
  }
  const auto& compared = source.Cast<duckdb::LogicalComparisonJoin>();
  for (const duckdb::JoinCondition& condition : compared.conditions) {
    rule.conditions.push_back({*condition.left, condition.comparison, *condition.right});
  }
  if (compared.predicate) rule.predicates.emplace_back(*compared.predicate);
  return rule;
}

bool may_follow_row_order(const LogicalOperator& source) {
  return source.type == Kind::LOGICAL_WINDOW || source.type == Kind::LOGICAL_LIMIT ||
         source.type == Kind::LOGICAL_DISTINCT || source.type == Kind::LOGICAL_AGGREGATE_AND_GROUP_BY;
}

/// The columns of `source` that stand where `names` do in their own operator.
Terms columns_like(const Terms& names, LogicalOperator& source) {
  const Terms columns = columns_of(source);
  Terms picked;
  for (const Term& name : names) picked.push_back(columns.at(name.binding().column_index));
  return picked;
}

std::string query_of_fixed_version(const Relation& relation, const std::vector<std::string>& columns) {
  std::string list;
  for (const std::string& column : columns) list += quote_identifier(column) + ", ";
  return fmt::format("SELECT {}true FROM {} AT (VERSION => {})", list, QualifiedName::parse(relation.name).sql(),
                     relation.table->version);
}

}  // namespace

Terms columns_of(LogicalOperator& source) {
  Terms columns;
  for (const duckdb::ColumnBinding& binding : source.GetColumnBindings()) {
    columns.emplace_back(source.types.at(columns.size()), binding);
  }
  return columns;
}

bool is_join(const LogicalOperator& source) {
  return source.type == Kind::LOGICAL_COMPARISON_JOIN || source.type == Kind::LOGICAL_DELIM_JOIN ||
         source.type == Kind::LOGICAL_ASOF_JOIN || source.type == Kind::LOGICAL_ANY_JOIN ||
         source.type == Kind::LOGICAL_CROSS_PRODUCT;
}

Rows Translator::translate(LogicalOperator& source, const Terms& needed) {
  const Terms positions = positions_in(source, needed);
  if (!positions.empty() && is_constant(source)) return numbered_constant(source, positions[0]);
  // Constant rows come in an order that the query decides, and only DuckDB's operators keep it.
  if (may_follow_row_order(source) && is_constant(source) && intersection(needed, columns_of(source)) == needed) {
    return compute_once(source);
  }
  if (is_join(source)) return join(source, needed);
  switch (source.type) {
    case Kind::LOGICAL_GET:
      if (!positions.empty()) return numbered_function(source.Cast<duckdb::LogicalGet>(), needed);
      return scan(source.Cast<duckdb::LogicalGet>(), needed);
    case Kind::LOGICAL_FILTER:
      return filter(source, needed);
    case Kind::LOGICAL_PROJECTION:
      return project(source.Cast<duckdb::LogicalProjection>(), needed);
    case Kind::LOGICAL_EXPRESSION_GET:
      return values(source.Cast<duckdb::LogicalExpressionGet>(), needed);
    case Kind::LOGICAL_DELIM_GET:
      return {outer_rows_.back().use().node, columns_of(source)};
    case Kind::LOGICAL_AGGREGATE_AND_GROUP_BY:
      return aggregate(source.Cast<duckdb::LogicalAggregate>(), needed);
    case Kind::LOGICAL_WINDOW:
      return window(source.Cast<duckdb::LogicalWindow>(), needed, std::nullopt);
    case Kind::LOGICAL_ORDER_BY:  // A view has no order of its own. What needs this one finds it by `inherited_order`.
      return translate(*source.children[0], needed);
    case Kind::LOGICAL_LIMIT:
      return limit(source.Cast<duckdb::LogicalLimit>(), needed);
    case Kind::LOGICAL_DISTINCT:
      return distinct(source.Cast<duckdb::LogicalDistinct>(), needed);
    case Kind::LOGICAL_UNION:
    case Kind::LOGICAL_INTERSECT:
    case Kind::LOGICAL_EXCEPT:
      if (!positions.empty()) return ordered_union(source.Cast<duckdb::LogicalSetOperation>(), needed, positions[0]);
      return set_operation(source.Cast<duckdb::LogicalSetOperation>(), needed);
    case Kind::LOGICAL_MATERIALIZED_CTE:
      return define_cte(source.Cast<duckdb::LogicalMaterializedCTE>(), needed);
    case Kind::LOGICAL_CTE_REF:
      return use_cte(source.Cast<duckdb::LogicalCTERef>(), needed);
    case Kind::LOGICAL_RECURSIVE_CTE:
      return recursive_cte(source.Cast<duckdb::LogicalRecursiveCTE>());
    case Kind::LOGICAL_DUMMY_SCAN:
      return builder_.project({{ConstantNode{true}, {}}, {}}, Terms(needed.size(), duckdb::Value(0)), needed);
    case Kind::LOGICAL_EMPTY_RESULT:
      return {{ConstantNode{false}, types_of(needed)}, needed};
    case Kind::LOGICAL_UNNEST:
      return unnest(source.Cast<duckdb::LogicalUnnest>(), needed);
    case Kind::LOGICAL_PIVOT:
    case Kind::LOGICAL_CHUNK_GET:
      return row_by_row(source);
    case Kind::LOGICAL_POSITIONAL_JOIN:
      return positional_join(source);
    default:
      return recompute(source);
  }
}

Rows Translator::by_position(LogicalOperator& source, const Terms& names) {
  const Terms picked = columns_like(names, source);
  return builder_.project(input(source, picked), picked, names);
}

ScanNode Translator::read_changes(const Relation& relation, const FieldIds& fields) {
  const auto view_input = std::ranges::find(inputs_, relation.table->id, &ViewInput::table_id);
  for (const FieldId field : fields) {
    if (std::ranges::count(view_input->fields, field) == 0) view_input->fields.push_back(field);
  }
  return {static_cast<std::size_t>(view_input - inputs_.begin()), fields};
}

Rows Translator::scan(duckdb::LogicalGet& source, const Terms& needed) {
  const LakeTable* table = LakeTable::of(source);
  if (table == nullptr) return row_by_row(source);
  const auto& ids = source.GetColumnIds();
  Terms predicates;
  for (const auto& [id, pushed] : source.table_filters.filters) {
    if (pushed->filter_type == duckdb::TableFilterType::OPTIONAL_FILTER) continue;
    const auto position = std::ranges::find(ids, id, &duckdb::ColumnIndex::GetPrimaryIndex) - ids.begin();
    const Field& field = *table->field(id);
    predicates.emplace_back(
        pushed->ToExpression(*Term(field.type, {source.table_index, static_cast<idx_t>(position)}, field.name)));
  }
  // DuckDB gives a scan of no columns a stand-in, which a recomputed part asks for.
  const bool has_only_stand_in = table->field(ids.at(0).GetPrimaryIndex()) == nullptr;
  const Terms columns = has_only_stand_in ? Terms() : columns_in(needed + predicates);
  FieldIds fields;
  std::vector<std::string> names;
  for (const Term& column : columns) {
    const Field& field = *table->field(ids[column.binding().column_index].GetPrimaryIndex());
    fields.push_back(field.id);
    names.push_back(field.name);
  }
  const Relation& relation = table->relation();
  Operation operation = table->pinned() ? Operation(FixedScanNode{query_of_fixed_version(relation, names)})
                                        : Operation(read_changes(relation, fields));
  Rows rows = builder_.make(std::move(operation), std::vector<Rows>(), columns,
                            fmt::format("{}({})", relation.name, fmt::join(names, ", ")));
  if (has_only_stand_in && !needed.empty())
    return builder_.project(std::move(rows), {null_of(needed[0].type())}, needed);
  return builder_.filter(std::move(rows), predicates);
}

Rows Translator::project(duckdb::LogicalProjection& source, const Terms& needed) {
  Terms computed;
  for (const Term& column : needed) {
    // A column from further down belongs to an inherited order, and passes through.
    const bool own = column.binding().table_index == source.table_index;
    computed.push_back(own ? Term(*source.expressions[column.binding().column_index]) : column);
  }
  return builder_.project(input(*source.children[0], computed), computed, needed);
}

Rows Translator::values(duckdb::LogicalExpressionGet& source, const Terms& needed) {
  std::vector<Terms> rows;
  Terms all;
  for (const auto& row : source.expressions) {
    rows.emplace_back();
    for (const Term& column : needed) {
      if (column.binding().table_index == source.table_index) {
        rows.back().emplace_back(*row[column.binding().column_index]);
      } else {
        rows.back().push_back(positions_in(source, {column}).empty() ? column : bigint(std::ssize(rows)));
      }
    }
    all = columns_in(all + rows.back());
  }
  const SharedRows below = builder_.share(input(*source.children[0], all));
  std::vector<Rows> parts;
  for (const Terms& row : rows) parts.push_back(builder_.project(below.use(), row, needed));
  return builder_.union_all(std::move(parts));
}

Rows Translator::join(LogicalOperator& source, const Terms& needed, const std::optional<JoinCondition>& then,
                      const Terms& filters) {
  JoinRule rule = rule_of(source);
  rule.then = then;
  if (rule.type == duckdb::JoinType::INNER && !rule.as_of) rule.filters = filters;
  const bool correlated = source.type == Kind::LOGICAL_DELIM_JOIN;
  const Terms outer =
      correlated ? terms_of(source.Cast<duckdb::LogicalComparisonJoin>().duplicate_eliminated_columns) : Terms();
  const Terms used = columns_in(needed + rule.terms() + outer);
  const std::array sides{columns_of(*source.children[0]), columns_of(*source.children[1])};
  const auto side = [&](std::size_t i) {
    Terms own = used;
    std::erase_if(own, [&](const Term& column) {
      if (contains(sides[i], column)) return false;
      // A column that neither side gives, other than the mark, belongs to an inherited order.
      return contains(sides[1 - i], column) || column == rule.mark || !comes_from(column, *source.children[i]);
    });
    return builder_.keep(translate(*source.children[i], own), own);
  };
  Rows left = side(0);
  if (correlated) {
    const SharedRows shared = builder_.share(std::move(left));
    left = shared.use();
    outer_rows_.push_back(builder_.share(builder_.group(shared.use(), outer)));
  }
  Rows right = side(1);
  if (correlated) outer_rows_.pop_back();
  return lakelet::join(builder_, std::move(left), std::move(right), rule, needed);
}

Rows Translator::ordered_union(duckdb::LogicalSetOperation& source, Terms needed, const Term& position) {
  std::erase(needed, position);
  std::vector<Rows> parts;
  for (const auto& child : source.children) {
    const Terms values = columns_like(needed, *child) + Terms{order_key(*child, std::ssize(parts))};
    parts.push_back(builder_.project(input(*child, values), values, needed + Terms{position}));
  }
  return builder_.union_all(std::move(parts));
}

Rows Translator::set_operation(duckdb::LogicalSetOperation& source, const Terms& needed) {
  const bool is_union = source.type == Kind::LOGICAL_UNION;
  const Terms columns = is_union && source.setop_all ? needed : columns_of(source);
  std::vector<Rows> parts;
  for (const auto& child : source.children) parts.push_back(by_position(*child, columns));
  if (!is_union) {
    return intersect_or_except(builder_, std::move(parts[0]), std::move(parts[1]),
                               source.type == Kind::LOGICAL_INTERSECT, source.setop_all);
  }
  Rows all = builder_.union_all(std::move(parts));
  return source.setop_all ? std::move(all) : distinct_rows(builder_, std::move(all));
}

}  // namespace lakelet
