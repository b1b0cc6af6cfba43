// A join that asks whether a row has a partner keeps the DISTINCT keys that have one, and joins with those. So a
// further partner changes nothing, however many rows share the key.
#include "plan/translation/joins.h"

#include "plan/translation/pairing.h"

namespace lakelet {
namespace {

using duckdb::JoinType;

/// Rows among which a left row has exactly one partner if it has any in the join, and otherwise none.
struct Partners {
  Rows rows;
  std::vector<JoinCondition> key;
  bool identical = false;
};

Partners distinct_keys(Builder& builder, Rows right, std::vector<JoinCondition> key) {
  Terms values;
  for (const JoinCondition& condition : key) values.push_back(condition.right);
  // With no key there is still one group, which must come and go with its rows.
  Rows keys = builder.group(std::move(right), values.empty() ? Terms{boolean(true)} : values);
  for (std::size_t i = 0; i < key.size(); ++i) key[i].right = keys.columns[i];
  return {std::move(keys), std::move(key)};
}

/// Derives Partners from the join's pairs. Whether a row has one depends only on its columns `deciding`.
Partners paired_rows(Builder& builder, Rows pairs, const Terms& deciding) {
  Partners partners{
      builder.group(std::move(pairs), deciding.empty() ? Terms{boolean(true)} : deciding, {}, true), {}, true};
  for (const Term& column : deciding) {
    partners.key.push_back(
        {column, ExpressionType::COMPARE_NOT_DISTINCT_FROM, partners.rows.columns[partners.key.size()]});
  }
  return partners;
}

/// It may share `left`, and then replaces it by a use of the shared rows.
Partners find_partners(Builder& builder, Rows& left, Rows right, const JoinRule& rule) {
  if (rule.is_on_key_alone()) return distinct_keys(builder, std::move(right), rule.conditions);
  const Terms deciding = intersection(columns_in(rule.terms()), left.columns);
  const SharedRows shared = builder.share(std::move(left));
  left = shared.use();
  return paired_rows(builder, inner_join(builder, shared.use(), std::move(right), rule, deciding), deciding);
}

/// Adds the column `found`, which is NULL for a row without a partner.
Rows look_up(Builder& builder, Rows left, Partners partners, const Term& found, const Terms& needed) {
  const Terms columns = partners.rows.columns;
  Rows marked = builder.project(std::move(partners.rows), columns + Terms{boolean(true)}, columns + Terms{found});
  return join_on_key(builder, std::move(left), std::move(marked), partners.key, {.key = {}, .keeps_left = true},
                     needed + Terms{found}, partners.identical);
}

Rows without_partner(Builder& builder, Rows left, Partners partners, const Terms& needed) {
  const Term found = builder.fresh(boolean(true));
  return builder.filter(look_up(builder, std::move(left), std::move(partners), found, needed), {is_null(found)});
}

// x IN (subquery) is true with a partner. Without one it is NULL if the subquery has rows and either x or one of
// those is NULL. The conditions with IS NOT DISTINCT FROM tie the subquery to its outer row.
Rows mark_join(Builder& builder, Rows left, Rows right, const JoinRule& rule, Terms needed) {
  std::erase(needed, *rule.mark);
  std::vector<JoinCondition> correlation;
  Terms left_nulls;
  Terms right_nulls;
  for (const JoinCondition& condition : rule.conditions) {
    if (condition.comparison == ExpressionType::COMPARE_NOT_DISTINCT_FROM) {
      correlation.push_back(condition);
    } else if (condition.comparison != ExpressionType::COMPARE_DISTINCT_FROM) {
      left_nulls.push_back(is_null(condition.left));
      right_nulls.push_back(is_null(condition.right));
    }
  }
  const Term found = builder.fresh(boolean(true));
  if (left_nulls.empty()) {
    Partners partners = find_partners(builder, left, std::move(right), rule);
    return builder.project(look_up(builder, std::move(left), std::move(partners), found, needed),
                           needed + Terms{is_not_null(found)}, needed + Terms{*rule.mark});
  }

  const SharedRows subquery = builder.share(std::move(right));
  const Terms used = needed + intersection(columns_in(rule.terms()), left.columns);
  Partners partners = find_partners(builder, left, subquery.use(), rule);
  left = look_up(builder, std::move(left), std::move(partners), found, used);

  Terms groups{boolean(true)};
  for (const JoinCondition& condition : correlation) groups.push_back(condition.right);
  Rows counts = builder.group(subquery.use(), groups,
                              {count_of(if_then(any_of(right_nulls), boolean(true), null_of(LogicalType::BOOLEAN)))});
  for (std::size_t i = 0; i < correlation.size(); ++i) correlation[i].right = counts.columns[i + 1];
  const Term has_null = builder.fresh(boolean(true));
  const Terms key(counts.columns.begin() + 1, counts.columns.end() - 1);
  const Term any_null = compare(ExpressionType::COMPARE_GREATERTHAN, counts.columns.back(), bigint(0));
  Rows summary = builder.project(std::move(counts), key + Terms{any_null}, key + Terms{has_null});
  left = join_on_key(builder, std::move(left), std::move(summary), correlation, {.key = {}, .keeps_left = true},
                     used + Terms{found, has_null});

  const Term unknown = all_of({is_not_null(has_null), any_of(left_nulls + Terms{has_null})});
  const Term mark =
      if_then(is_not_null(found), boolean(true), if_then(unknown, null_of(LogicalType::BOOLEAN), boolean(false)));
  return builder.project(std::move(left), needed + Terms{mark}, needed + Terms{*rule.mark});
}

Rows outer_join(Builder& builder, Rows left, Rows right, const JoinRule& rule, const Terms& needed) {
  const bool keeps_left = rule.type != JoinType::RIGHT;
  const bool keeps_right = rule.type == JoinType::RIGHT || rule.type == JoinType::OUTER;
  if (rule.is_on_key_alone()) {
    return join_on_key(builder, std::move(left), std::move(right), rule.conditions,
                       {{}, keeps_left, keeps_right, rule.type == JoinType::SINGLE}, needed);
  }
  if (rule.type == JoinType::SINGLE) return pair_with_single(builder, std::move(left), std::move(right), rule, needed);
  const SharedRows a = builder.share(std::move(left));
  const SharedRows b = builder.share(std::move(right));
  std::vector<const SharedRows*> kept;
  if (keeps_left) kept.push_back(&a);
  if (keeps_right) kept.push_back(&b);
  const auto deciding = [&](const SharedRows* side) { return intersection(columns_in(rule.terms()), side->columns); };
  Terms used = needed;
  for (const SharedRows* side : kept) used = columns_in(used + deciding(side));
  const SharedRows pairs = builder.share(builder.keep(inner_join(builder, a.use(), b.use(), rule, used), used));

  std::vector<Rows> parts;
  parts.push_back(builder.keep(pairs.use(), needed));
  for (const SharedRows* side : kept) {
    Terms padded;
    for (const Term& column : needed)
      padded.push_back(contains(side->columns, column) ? column : null_of(column.type()));
    Rows alone = without_partner(builder, side->use(), paired_rows(builder, pairs.use(), deciding(side)), needed);
    parts.push_back(builder.project(std::move(alone), padded, needed));
  }
  return builder.union_all(std::move(parts));
}

}  // namespace

std::optional<JoinCondition> as_condition(const Term& predicate) {
  if (predicate->GetExpressionClass() != duckdb::ExpressionClass::BOUND_COMPARISON) return std::nullopt;
  const auto& comparison = predicate->Cast<duckdb::BoundComparisonExpression>();
  return JoinCondition{*comparison.left, comparison.GetExpressionType(), *comparison.right};
}

Terms JoinRule::terms() const {
  Terms all = predicates;
  if (until) all.push_back(*until);
  if (then) all.push_back(then->term());
  for (const JoinCondition& condition : conditions) all = all + Terms{condition.left, condition.right};
  return all;
}

Rows join(Builder& builder, Rows left, Rows right, JoinRule rule, const Terms& needed) {
  if (rule.type == JoinType::RIGHT_SEMI || rule.type == JoinType::RIGHT_ANTI) {
    std::swap(left, right);
    std::ranges::transform(rule.conditions, rule.conditions.begin(), &JoinCondition::flipped);
    rule.type = rule.type == JoinType::RIGHT_SEMI ? JoinType::SEMI : JoinType::ANTI;
  }
  if (rule.as_of) right = add_intervals(builder, std::move(right), rule);
  if (const std::optional<JoinCondition> then = std::exchange(rule.then, std::nullopt)) {
    if (makes_threshold(builder, right, rule, *then)) {
      return compare_with_partner(builder, std::move(left), std::move(right), rule, *then, needed);
    }
    const Terms used = columns_in(needed + Terms{then->term()});
    return builder.filter(join(builder, std::move(left), std::move(right), rule, used), {then->term()});
  }
  switch (rule.type) {
    case JoinType::INNER:
      return inner_join(builder, std::move(left), std::move(right), rule, needed);
    case JoinType::MARK:
      if (!contains(needed, *rule.mark)) return left;
      return mark_join(builder, std::move(left), std::move(right), rule, needed);
    case JoinType::SEMI:
    case JoinType::ANTI: {
      Partners partners = find_partners(builder, left, std::move(right), rule);
      if (rule.type == JoinType::ANTI) return without_partner(builder, std::move(left), std::move(partners), needed);
      return join_on_key(builder, std::move(left), std::move(partners.rows), partners.key, {}, needed,
                         partners.identical);
    }
    default:
      return outer_join(builder, std::move(left), std::move(right), rule, needed);
  }
}

}  // namespace lakelet
