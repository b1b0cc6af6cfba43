#include "plan/translation/sets.h"

#include "columnar/row_encoder.h"
#include "plan/translation/joins.h"

namespace lakelet {
namespace {

Terms keys_of(Builder& builder, const Terms& columns) {
  Terms keys;
  for (const Term& column : columns) keys.push_back(collated(builder.context(), column));
  return keys;
}

/// How many copies of a row there are in the result, given those on the two sides.
Term copies(Builder& builder, const Term& left, const Term& right, bool intersect, bool all) {
  if (all && intersect) return call(builder.context(), "least", {left, right});
  if (all) return call(builder.context(), "-", {left, right});
  const auto some = [](const Term& count) { return compare(ExpressionType::COMPARE_GREATERTHAN, count, bigint(0)); };
  const Term passes =
      all_of({some(left), intersect ? some(right) : compare(ExpressionType::COMPARE_EQUAL, right, bigint(0))});
  return if_then(passes, bigint(1), bigint(0));
}

}  // namespace

Rows distinct_on(Builder& builder, Rows input, const Terms& key, const Term& order, const Terms& needed) {
  if (intersection(needed, key).size() != needed.size()) {
    return builder.top(std::move(input), key, order, needed, {.limit = 1});
  }
  Rows groups = builder.group(std::move(input), key);
  for (std::size_t i = 0; i < key.size(); ++i) {
    if (key[i].is_column()) groups.columns[i] = key[i];
  }
  return groups;
}

Rows distinct_rows(Builder& builder, Rows input) {
  const Terms columns = input.columns;
  return builder.keep(distinct_on(builder, std::move(input), keys_of(builder, columns), boolean(true), columns),
                      columns);
}

Rows intersect_or_except(Builder& builder, Rows left, Rows right, bool intersect, bool all) {
  const Terms columns = left.columns;
  const Terms key = keys_of(builder, columns);
  // Where equal values can be spelled differently, the result shows a row that the left side really has.
  std::optional<SharedRows> spellings;
  if (key != columns || !std::ranges::all_of(columns, has_one_equality, &Term::type)) {
    spellings = builder.share(std::move(left));
    left = spellings->use();
  }
  const Term yes = boolean(true);
  const Term no = null_of(LogicalType::BOOLEAN);
  const Terms sides = builder.fresh({yes, no});
  right.columns = columns;
  std::vector<Rows> both;
  both.push_back(builder.project(std::move(left), columns + Terms{yes, no}, columns + sides));
  both.push_back(builder.project(std::move(right), columns + Terms{no, yes}, columns + sides));
  Rows counts = builder.group(builder.union_all(std::move(both)), key, {count_of(sides[0]), count_of(sides[1])});

  const Terms groups(counts.columns.begin(), counts.columns.end() - 2);
  const Term times = copies(builder, counts.columns.end()[-2], counts.columns.back(), intersect, all);
  Rows result = builder.project(std::move(counts), groups + Terms{times}, groups + Terms{builder.fresh(times)});
  result = builder.make(RepeatNode{}, std::move(result), groups);
  if (!spellings) return {std::move(result.node), columns};

  JoinRule rule;
  for (std::size_t i = 0; i < key.size(); ++i) {
    rule.conditions.push_back({key[i], ExpressionType::COMPARE_NOT_DISTINCT_FROM, groups[i]});
  }
  return builder.keep(join(builder, distinct_rows(builder, spellings->use()), std::move(result), rule, columns),
                      columns);
}

}  // namespace lakelet
