#include "views/failures/lineage.h"

#include <duckdb/planner/operator/list.hpp>

#include "base/errors.h"
#include "plan/translation/translator.h"
#include "query/catalog/lake_table.h"
#include "views/failures/wording.h"

namespace lakelet {
namespace {

/// CTEs that each read the one before twice would double the identities at every step.
constexpr std::size_t most_identity_columns = 256;

std::pair<idx_t, idx_t> binding_key(const Term& column) {
  return {column.binding().table_index, column.binding().column_index};
}

std::string expression_label(const char* kind, const Expression& expression) {
  constexpr std::size_t most_bytes = 120;
  return fmt::format("{} {}", kind, cut_text(expression.ToString(), most_bytes));
}

duckdb::column_t row_id_column_of(const duckdb::LogicalGet& scan) {
  return LakeTable::of(scan)->GetRowIdColumns().at(0);
}

}  // namespace

void Lineage::add(const Lineage& other) {
  columns.insert(other.columns.begin(), other.columns.end());
  for (const Trail& trail : other.trails) {
    const auto same = std::ranges::find_if(trails, [&](const Trail& known) {
      return known.place == trail.place && known.is_windowed == trail.is_windowed && known.identity == trail.identity;
    });
    if (same == trails.end()) {
      if (trails.size() < most_identity_columns) trails.push_back(trail);
      continue;
    }
    for (const FieldId field : trail.fields) {
      if (!contains(same->fields, field)) same->fields.push_back(field);
    }
  }
}

void project_terms(duckdb::Binder& binder, const Terms& terms, OperatorSlot& slot) {
  duckdb::vector<ExpressionPtr> expressions;
  for (const Term& term : terms) expressions.push_back(term.copy());
  OperatorSlot projection = make_uniq<duckdb::LogicalProjection>(binder.GenerateTableIndex(), std::move(expressions));
  projection->children.push_back(std::move(slot));
  slot = std::move(projection);
}

void filter_by_term(const Term& condition, OperatorSlot& slot) {
  OperatorSlot filter = make_uniq<duckdb::LogicalFilter>(condition.copy());
  filter->children.push_back(std::move(slot));
  slot = std::move(filter);
}

Terms current_columns(LogicalOperator& node) {
  node.ResolveOperatorTypes();
  return columns_of(node);
}

void RowTracer::trace(BoundQuery& query, TraceHooks hooks) {
  binder_ = query.binder.get();
  hooks_ = std::move(hooks);
  const Terms columns = current_columns(*query.plan);
  for (std::size_t i = 0; i < std::min(columns.size(), query.columns.size()); ++i) {
    names_[binding_key(columns[i])] = query.columns[i].name;
  }
  visit(query.plan, true);
}

Lineage RowTracer::lineage_of(const Terms& terms) const {
  Lineage all;
  for (const Term& column : columns_in(terms)) {
    if (const auto found = lineage_.find(binding_key(column)); found != lineage_.end()) all.add(found->second);
  }
  return all;
}

RowTracer::Coverage RowTracer::visit(OperatorSlot& slot, bool may_widen) {
  using enum duckdb::LogicalOperatorType;
  LogicalOperator& node = *slot;
  if (is_join(node)) return visit_join(node, may_widen);
  // These operators give other rows when some of their input is missing, and not just fewer.
  const auto needing_all = [](Coverage input) { return input == Coverage::all ? input : Coverage::different; };
  switch (node.type) {
    case LOGICAL_GET:
      return visit_scan(node, may_widen);
    case LOGICAL_PROJECTION:
      return visit_computed(node, node.Cast<duckdb::LogicalProjection>().table_index, may_widen);
    case LOGICAL_UNNEST:
      return visit_computed(node, node.Cast<duckdb::LogicalUnnest>().unnest_index, may_widen);
    case LOGICAL_WINDOW:
      return needing_all(visit_computed(node, node.Cast<duckdb::LogicalWindow>().window_index, may_widen));
    case LOGICAL_AGGREGATE_AND_GROUP_BY:
      return needing_all(visit_aggregate(slot));
    case LOGICAL_UNION:
      return visit_union(slot, may_widen);
    case LOGICAL_FILTER:
    case LOGICAL_ORDER_BY:
      return visit_children(node, may_widen);
    case LOGICAL_DISTINCT:
    case LOGICAL_LIMIT:
    case LOGICAL_SAMPLE:
    case LOGICAL_POSITIONAL_JOIN:
      return needing_all(visit_children(node, may_widen));
    case LOGICAL_MATERIALIZED_CTE: {
      auto& cte = node.Cast<duckdb::LogicalCTE>();
      const Coverage coverage = visit_projected(node.children[0], true);
      const Terms columns = current_columns(*node.children[0]);
      cte.column_count = columns.size();
      ctes_[cte.table_index] = {columns[0].binding().table_index, types_of(columns), coverage};
      return visit(node.children[1], may_widen);
    }
    case LOGICAL_CTE_REF:
      return visit_cte_use(node, may_widen);
    case LOGICAL_DELIM_GET: {
      const auto& [number, outer, coverage] = subqueries_.at(subqueries_.size() - 1);
      RowPlace place{.kind = RowPlace::Kind::outer, .subquery = number};
      const Terms columns = current_columns(node);
      for (const Term& column : outer) {
        lineage_[binding_key(columns.at(place.names.size()))].columns = lineage_of({column}).columns;
        place.names.push_back(column->GetName());
      }
      start_trails(std::move(place), columns, columns);
      // The subquery's answer for one outer value does not depend on which others there are.
      return coverage == Coverage::some ? Coverage::all : coverage;
    }
    default:
      return needing_all(visit_opaque(node));
  }
}

RowTracer::Coverage RowTracer::visit_children(LogicalOperator& node, bool may_widen) {
  Coverage input = Coverage::all;
  for (OperatorSlot& child : node.children) input = std::max(input, visit(child, may_widen));
  const bool filters = node.type == duckdb::LogicalOperatorType::LOGICAL_FILTER;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(node, [&](ExpressionPtr* expression) {
    offer(*expression, {expression_label(filters ? "condition" : "expression", **expression), filters}, input);
  });
  return input;
}

RowTracer::Coverage RowTracer::visit_scan(LogicalOperator& node, bool may_widen) {
  auto& scan = node.Cast<duckdb::LogicalGet>();
  const LakeTable* table = LakeTable::of(scan);
  if (table == nullptr) return visit_opaque(node);
  const Relation& relation = table->relation();
  const auto place = std::make_shared<const RowPlace>(RowPlace{.kind = RowPlace::Kind::table, .relation = relation});
  const idx_t count = scan.GetColumnIds().size();
  const Term row_id(row_id_field().type, {scan.table_index, count});
  for (idx_t i = 0; i < count; ++i) {
    const Field* field = table->field(scan.GetColumnIds()[i].GetPrimaryIndex());
    if (field == nullptr) continue;
    Lineage& lineage = lineage_[{scan.table_index, i}];
    lineage.columns.emplace(relation.name, field->name);
    if (may_widen) lineage.trails.push_back({place, {row_id}, {field->id}});
  }
  if (may_widen) scan.AddColumnId(row_id_column_of(scan));
  return relation.table == hooks_.partial_table ? Coverage::some : Coverage::all;
}

RowTracer::Coverage RowTracer::visit_join(LogicalOperator& node, bool may_widen) {
  using duckdb::JoinType;
  using enum duckdb::LogicalOperatorType;
  const Coverage left = visit(node.children[0], may_widen);
  if (node.type == LOGICAL_DELIM_JOIN) {
    const Terms outer = terms_of(node.Cast<duckdb::LogicalComparisonJoin>().duplicate_eliminated_columns);
    if (hooks_.at_subquery) hooks_.at_subquery(subquery_count_, node.children[0], outer);
    subqueries_.emplace_back(subquery_count_++, outer, left);
  }
  const Coverage right = visit(node.children[1], may_widen);
  if (node.type == LOGICAL_DELIM_JOIN) subqueries_.pop_back();
  const Coverage input = std::max(left, right);
  if (node.type == LOGICAL_CROSS_PRODUCT) return input;

  const auto& join = node.Cast<duckdb::LogicalJoin>();
  if (join.join_type == JoinType::SINGLE && hooks_.at_single_join) {
    const auto name = names_.find(binding_key(current_columns(*node.children[1]).at(0)));
    if (name != names_.end()) hooks_.at_single_join("column " + name->second);
  }
  const auto offer_part = [&](ExpressionPtr& part, bool is_condition) {
    if (part) offer(part, {expression_label("join condition", *part), is_condition}, input);
  };
  if (node.type == LOGICAL_ANY_JOIN) {
    offer_part(node.Cast<duckdb::LogicalAnyJoin>().condition, true);
  } else {
    auto& compared = node.Cast<duckdb::LogicalComparisonJoin>();
    for (duckdb::JoinCondition& condition : compared.conditions) {
      if (join.join_type == JoinType::MARK) lineage_[{join.mark_index, 0}].add(lineage_of({*condition.left}));
      offer_part(condition.left, false);
      offer_part(condition.right, false);
    }
    offer_part(compared.predicate, true);
  }
  // A row that lacks a partner only because that was left out is not one of the true result.
  const bool shows_unmatched_right = duckdb::IsRightOuterJoin(join.join_type) || join.join_type == JoinType::RIGHT_ANTI;
  const bool needs_all_right =
      node.type == LOGICAL_ASOF_JOIN ||
      (join.join_type != JoinType::INNER && join.join_type != JoinType::SEMI && join.join_type != JoinType::RIGHT);
  const bool differs = (shows_unmatched_right && left != Coverage::all) || (needs_all_right && right != Coverage::all);
  return differs ? Coverage::different : input;
}

RowTracer::Coverage RowTracer::visit_aggregate(OperatorSlot& slot) {
  LogicalOperator& node = *slot;
  auto& aggregate = node.Cast<duckdb::LogicalAggregate>();
  const std::vector<std::string> key_labels = label(aggregate.groups, aggregate.group_index, "group key");
  const std::vector<std::string> labels = label(node.expressions, aggregate.aggregate_index, "expression");
  const Coverage input = visit(node.children[0], true);
  const Terms columns = current_columns(node);
  const Terms computed = terms_of(aggregate.groups) + terms_of(node.expressions);
  RowPlace place{RowPlace::Kind::group};
  Terms keys;
  for (idx_t i = 0; i < computed.size(); ++i) {
    lineage_[binding_key(columns[i])].columns = lineage_of({computed[i]}).columns;
    if (i >= aggregate.groups.size()) continue;
    keys.push_back(columns[i]);
    const auto name = names_.find(binding_key(columns[i]));
    place.names.push_back(name == names_.end() || computed[i].is_column() ? computed[i]->GetName() : name->second);
  }
  if (!keys.empty()) start_trails(std::move(place), keys, columns);
  for (idx_t i = 0; i < key_labels.size(); ++i) offer(aggregate.groups[i], {key_labels[i]}, input);
  for (idx_t i = 0; i < labels.size(); ++i) offer(node.expressions[i], {labels[i]}, input);
  if (hooks_.at_aggregate) hooks_.at_aggregate(slot, labels);
  return input;
}

RowTracer::Coverage RowTracer::visit_union(OperatorSlot& slot, bool may_widen) {
  auto& all = slot->Cast<duckdb::LogicalSetOperation>();
  const Terms columns = current_columns(all);
  Coverage coverage = Coverage::all;
  // Each branch has its own identity columns, which are NULL in the rows of the others.
  Terms padding;
  for (auto branch = all.children.begin(); branch != all.children.end(); ++branch) {
    const Terms own = current_columns(**branch);
    for (idx_t i = 0; i < columns.size(); ++i) {
      if (const auto name = names_.find(binding_key(columns[i])); name != names_.end())
        names_.emplace(binding_key(own[i]), name->second);
    }
    coverage = std::max(coverage, visit_projected(*branch, may_widen && padding.size() < most_identity_columns));
    auto& expressions = (*branch)->expressions;
    copy_lineage((*branch)->Cast<duckdb::LogicalProjection>().table_index, columns.size(), all.table_index,
                 padding.size());
    Terms added;
    for (idx_t i = columns.size(); i < expressions.size(); ++i) added.push_back(null_of(expressions[i]->return_type));
    auto at = expressions.begin() + std::ssize(columns);
    for (const Term& null : padding) at = expressions.insert(at, null.copy()) + 1;
    for (auto earlier = all.children.begin(); earlier != branch; ++earlier) {
      for (const Term& null : added) (*earlier)->expressions.push_back(null.copy());
    }
    padding = padding + added;
  }
  all.column_count += padding.size();
  if (std::exchange(all.setop_all, true)) return coverage;
  // The identities must not tell equal rows apart.
  duckdb::vector<ExpressionPtr> targets;
  for (const Term& column : columns) targets.push_back(collated(binder_->context, column).copy());
  OperatorSlot distinct = make_uniq<duckdb::LogicalDistinct>(std::move(targets), duckdb::DistinctType::DISTINCT_ON);
  distinct->children.push_back(std::move(slot));
  slot = std::move(distinct);
  return coverage;
}

RowTracer::Coverage RowTracer::visit_cte_use(LogicalOperator& node, bool may_widen) {
  auto& use = node.Cast<duckdb::LogicalCTERef>();
  const auto found = ctes_.find(use.cte_index);
  if (found == ctes_.end()) {
    // A recursion reads its own rows, about which nothing is known yet.
    visit_opaque(node);
    return hooks_.partial_table ? Coverage::different : Coverage::all;
  }
  invariant(may_widen, "a CTE is read below a projection");
  const TracedCte& cte = found->second;
  copy_lineage(cte.table_index, use.chunk_types.size(), use.table_index, 0);
  use.chunk_types = cte.types;
  use.bound_columns.resize(cte.types.size());
  return cte.coverage;
}

RowTracer::Coverage RowTracer::visit_opaque(LogicalOperator& node) {
  using enum duckdb::LogicalOperatorType;
  std::vector<Terms> inputs;
  for (const OperatorSlot& child : node.children) inputs.push_back(current_columns(*child));
  const Coverage input = visit_children(node, false);
  Terms columns = current_columns(node);
  RowPlace place{RowPlace::Kind::values};
  if (node.type == LOGICAL_GET) {
    // A table function's rows come from the row of its arguments, if that passes through it.
    const auto& function = node.Cast<duckdb::LogicalGet>();
    const Terms passed(columns.end() - std::ssize(function.projected_input), columns.end());
    columns.erase(columns.end() - std::ssize(passed), columns.end());
    Lineage lineage = lineage_of(passed);
    std::erase_if(lineage.trails, [&](const Trail& trail) {
      return intersection(columns_in(trail.identity), passed) != columns_in(trail.identity);
    });
    for (const Term& column : columns + passed) lineage_[binding_key(column)] = lineage;
    if (!lineage.trails.empty()) return input;
    for (const duckdb::ColumnIndex& id : function.GetColumnIds()) place.names.push_back(function.GetColumnName(id));
  } else {
    for (const Term& column : columns) {
      const idx_t position = place.names.size();
      std::string name = fmt::format("column {}", position + 1);
      if (const auto shown = names_.find(binding_key(column)); shown != names_.end()) name = shown->second;
      if (node.type == LOGICAL_CTE_REF) name = node.Cast<duckdb::LogicalCTERef>().bound_columns.at(position);
      if (!inputs.empty() && inputs[0].size() == columns.size()) {
        if (const auto own = names_.find(binding_key(inputs[0][position])); own != names_.end()) name = own->second;
        lineage_[binding_key(column)].columns = lineage_of({inputs[0][position]}).columns;
      }
      place.names.push_back(std::move(name));
    }
  }
  if (node.type != LOGICAL_DUMMY_SCAN) start_trails(std::move(place), columns, columns);
  return input;
}

RowTracer::Coverage RowTracer::visit_computed(LogicalOperator& node, idx_t table_index, bool may_widen) {
  const bool projects = node.type == duckdb::LogicalOperatorType::LOGICAL_PROJECTION;
  const std::vector<std::string> labels = label(node.expressions, table_index, "expression");
  const Coverage input = visit(node.children[0], projects || may_widen);
  for (idx_t i = 0; i < labels.size(); ++i) {
    Lineage& lineage = lineage_[{table_index, i}] = lineage_of({*node.expressions[i]});
    if (node.type != duckdb::LogicalOperatorType::LOGICAL_WINDOW) continue;
    for (Trail& trail : lineage.trails) trail.is_windowed = true;
  }
  if (projects) carry_identities(node, may_widen);
  for (idx_t i = 0; i < labels.size(); ++i) offer(node.expressions[i], {labels[i]}, input);
  return input;
}

RowTracer::Coverage RowTracer::visit_projected(OperatorSlot& slot, bool may_widen) {
  project_terms(*binder_, current_columns(*slot), slot);
  return visit(slot, may_widen);
}

std::vector<std::string> RowTracer::label(const duckdb::vector<ExpressionPtr>& expressions, idx_t table_index,
                                          const char* unnamed) {
  std::vector<std::string> labels;
  for (const Term& term : terms_of(expressions)) {
    const Binding binding{table_index, labels.size()};
    const auto inherited = names_.find(binding);
    const bool has_own_name = term->HasAlias() && (inherited == names_.end() || !term.is_column());
    const std::string name = has_own_name ? term->GetAlias() : inherited != names_.end() ? inherited->second : "";
    labels.push_back(name.empty() ? expression_label(unnamed, *term) : "column " + name);
    if (name.empty()) continue;
    names_[binding] = name;
    for (const Term& column : columns_in({term})) {
      // A column that is shown as it is has a better claim to its name than one that is computed from it.
      if (term.is_column() || !names_.contains(binding_key(column))) names_[binding_key(column)] = name;
    }
  }
  return labels;
}

void RowTracer::offer(ExpressionPtr& expression, const ExpressionSite& site, Coverage input) const {
  if (hooks_.at_expression && input != Coverage::different) hooks_.at_expression(expression, site);
}

void RowTracer::carry_identities(LogicalOperator& projection, bool may_widen) {
  const idx_t table_index = projection.Cast<duckdb::LogicalProjection>().table_index;
  Terms terms = terms_of(projection.expressions);
  const std::size_t count = terms.size();
  // A union's branches share their own columns, so an identity needs columns apart from those.
  Terms added;
  const auto carry = [&](Trail& trail) {
    if (may_widen && added.size() >= most_identity_columns) return false;
    for (Term& part : trail.identity) {
      if (!may_widen && !part.is_column()) continue;
      if (!may_widen && !contains(terms, part)) return false;
      part = Term(part.type(), {table_index, may_widen ? count + add_term(part, added) : add_term(part, terms)});
    }
    return true;
  };
  for (idx_t i = 0; i < count; ++i) {
    std::vector<Trail>& trails = lineage_[{table_index, i}].trails;
    for (Trail& trail : std::exchange(trails, {})) {
      if (carry(trail)) trails.push_back(std::move(trail));
    }
  }
  for (const Term& part : added) projection.expressions.push_back(part.copy());
}

void RowTracer::start_trails(RowPlace place, const Terms& identity, const Terms& columns) {
  const Trail trail{std::make_shared<const RowPlace>(std::move(place)), Terms{boolean(true)} + identity};
  for (const Term& column : columns) lineage_[binding_key(column)].trails = {trail};
}

void RowTracer::copy_lineage(idx_t from, idx_t count, idx_t to, idx_t shift) {
  for (idx_t i = 0; i < count; ++i) {
    Lineage lineage = lineage_[{from, i}];
    // An identity that got no column of its own could not tell this branch's rows from another's.
    std::erase_if(lineage.trails, [&](const Trail& trail) {
      return !trail.identity[0].is_column() || trail.identity[0].binding().column_index < count;
    });
    for (Trail& trail : lineage.trails) {
      for (Term& part : trail.identity) part = Term(part.type(), {to, part.binding().column_index + shift});
    }
    lineage_[{to, i}].add(lineage);
  }
}

}  // namespace lakelet
