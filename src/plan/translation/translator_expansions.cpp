// The operators of a logical plan that make any number of rows of one: UNNEST, and table functions with an input.
//
// The last of such an operator's positions numbers the rows that it makes of one. If the order of its input has ties,
// two more come before that, so that the rows of one stay together: a hash of that row, and which copy of it this is.
#include "plan/translation/subplans.h"
#include "plan/translation/translator.h"

namespace lakelet {
namespace {

Term unnest_of(const Term& list) {
  auto items = make_uniq<duckdb::BoundUnnestExpression>(ListType::GetChildType(list.type()));
  items->child = list.copy();
  return items;
}

/// Gives the columns `passed`, and the items of the UNNESTs `calls` as the columns `names`.
Rows expand(Builder& builder, Rows input, const Terms& passed, const Terms& calls, const Terms& names) {
  KeyedColumns keyed({}, passed);
  if (passed.empty()) keyed.add(boolean(true));
  auto root = make_uniq<duckdb::LogicalUnnest>(builder.fresh_table_index());
  for (const Term& call : calls) root->expressions.push_back(with_arguments_in(call, keyed));
  RowwiseNode node{finish_subplan(builder, std::move(root), types_of(keyed.terms())), keyed.terms().size()};
  Rows rows = builder.project_keyed(std::move(input), keyed);
  const Terms columns = rows.columns + names;
  return builder.make(std::move(node), std::move(rows), columns, describe(calls));
}

/// Gives `columns`, and the first two of the positions if there are three.
Rows number_duplicates(Builder& builder, Rows input, const Terms& columns, const Terms& positions) {
  if (positions.size() < 3) return input;
  ClientContext& context = builder.context();
  const Terms key = columns.empty() ? Terms{boolean(true)} : columns;
  Rows counted =
      builder.group(std::move(input), key, {{AggregateFunction::count_rows, key[0], LogicalType::BIGINT}}, true);
  std::ranges::copy(columns, counted.columns.begin());
  const Term copies = unnest_of(call(context, "range", {counted.columns.back()}));
  const Term hash = cast_to(context, call(context, ">>", {call(context, "hash", key), duckdb::Value::UBIGINT(1)}),
                            LogicalType::BIGINT);
  return builder.project(expand(builder, std::move(counted), columns, {copies}, {positions[1]}),
                         columns + Terms{hash, positions[1]}, columns + Terms{positions[0], positions[1]});
}

/// The columns that come from the operator's input.
Terms passed_by(std::size_t table_index, Terms needed, const Terms& positions) {
  std::erase_if(needed, [&](const Term& column) {
    return column.binding().table_index == table_index || contains(positions, column);
  });
  return needed;
}

}  // namespace

Rows Translator::unnest(duckdb::LogicalUnnest& source, const Terms& needed) {
  const Terms positions = positions_in(source, needed);
  Terms passed = passed_by(source.unnest_index, needed, positions);
  // All lists count, needed or not: the longest says how many rows there are.
  Terms calls = terms_of(source.expressions);
  Terms names;
  for (const Term& list : calls)
    names.emplace_back(list.type(), duckdb::ColumnBinding(source.unnest_index, names.size()));
  const Terms used = columns_in(passed + calls);
  Rows rows = number_duplicates(builder_, translate(*source.children[0], used), used, positions);
  if (!positions.empty()) {
    ClientContext& context = builder_.context();
    Terms lengths;
    for (const Term& list : calls) {
      lengths.push_back(call(context, "len", {*list->Cast<duckdb::BoundUnnestExpression>().child}));
    }
    calls.push_back(unnest_of(call(context, "range", {call(context, "greatest", lengths + Terms{bigint(0)})})));
    names.push_back(positions.back());
    passed.insert(passed.end(), positions.begin(), positions.end() - 1);
  }
  return expand(builder_, std::move(rows), passed, calls, names);
}

// DuckDB counts the rows as it does WITH ORDINALITY. It starts again for each row only if it passes a column on.
Rows Translator::numbered_function(duckdb::LogicalGet& source, const Terms& needed) {
  const Terms positions = positions_in(source, needed);
  Terms passed = passed_by(source.table_index, needed, positions);
  Terms arguments = columns_of(*source.children[0]);
  arguments.erase(arguments.end() - std::ssize(source.projected_input), arguments.end());
  const Terms used = columns_in(arguments + passed);
  Rows rows = number_duplicates(builder_, translate(*source.children[0], used), used, positions);
  passed.insert(passed.end(), positions.begin(), positions.end() - 1);
  const Terms values = arguments + passed + Terms{boolean(true)};
  const Terms names = builder_.fresh(arguments) + passed + builder_.fresh(Terms{boolean(true)});

  auto function = make_uniq<duckdb::LogicalGet>(source.table_index, source.function, nullptr, source.returned_types,
                                                source.names, source.virtual_columns);
  function->parameters = source.parameters;
  function->named_parameters = source.named_parameters;
  function->input_table_types = source.input_table_types;
  function->input_table_names = source.input_table_names;
  function->ordinality_idx = source.ordinality_idx;
  auto& ids = function->GetMutableColumnIds() = source.GetColumnIds();
  Terms columns;
  for (const duckdb::ColumnIndex& id : ids) {
    columns.emplace_back(source.GetColumnType(id), duckdb::ColumnBinding(source.table_index, columns.size()));
  }
  // The JSON functions refuse WITH ORDINALITY, but give each value its place in the document.
  const bool is_json = source.function.name.starts_with("json_");
  if (!is_json && !source.ordinality_idx.IsValid()) {
    const idx_t place = source.returned_types.size();
    function->ordinality_idx = place;
    function->returned_types.push_back(LogicalType::BIGINT);
    function->names.emplace_back("ordinality");
    ids.emplace(ids.begin() + static_cast<std::ptrdiff_t>(place), place);
    columns.insert(columns.begin() + static_cast<std::ptrdiff_t>(place), builder_.fresh(positions.back()));
  }
  constexpr idx_t json_id_column = 4;
  const Term ordinality = cast_to(
      builder_.context(), columns[is_json ? json_id_column : function->ordinality_idx.GetIndex()], LogicalType::BIGINT);
  for (std::size_t i = arguments.size(); i < names.size(); ++i) {
    function->projected_input.push_back(i);
    columns.push_back(names[i]);
  }
  RowwiseNode node{finish_subplan(builder_, std::move(function), types_of(values))};
  rows = builder_.make(std::move(node), builder_.project(std::move(rows), values, names), columns,
                       source.function.name + "()");
  return builder_.project(std::move(rows), columns + Terms{ordinality}, columns + Terms{positions.back()});
}

}  // namespace lakelet
