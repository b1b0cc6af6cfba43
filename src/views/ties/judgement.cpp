#include "views/ties/judgement.h"

#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/remove_unused_columns.hpp>

#include "plan/translation/translation.h"
#include "plan/translation/translator.h"
#include "query/view_semantics.h"
#include "views/ties/given_orders.h"
#include "views/ties/rules.h"
#include "views/ties/shuffles.h"
#include "views/view_planning.h"

namespace lakelet {
namespace {

// Each row of the view must be matched with a row of `answers` of its own, and none that is required may be left.
// Certain rows cancel first. The others form kinds, whose pattern is all that is known of their rows. A row is wrong
// if the kinds that it fits have too little room, alone or beside the other rows that fit only that kind, and a kind
// is missing if too few rows fit it. Any such finding proves that there is no matching.
constexpr const char* matching_query = R"(
WITH net AS MATERIALIZED (
  SELECT {columns}, sum(weight)::BIGINT AS weight
  FROM (SELECT *, 1 AS weight FROM {view} held({columns})
        UNION ALL SELECT {columns}, -1 FROM {answers} WHERE NOT ({is_loose}))
  GROUP BY {columns} HAVING sum(weight) <> 0),
rest AS MATERIALIZED (SELECT *, row_number() OVER () AS id FROM net WHERE weight > 0),
kinds AS MATERIALIZED (
  SELECT {pattern} AS pattern, first(row({columns})) AS example, count(*) AS room,
         count(*) FILTER (is_optional IS NOT TRUE) AS required, row_number() OVER () AS kind
  FROM {answers} WHERE {is_loose} GROUP BY pattern),
fits AS MATERIALIZED (
  SELECT id, weight, kind, room, count(*) OVER (PARTITION BY id) AS kinds_fitted
  FROM (SELECT id, weight, {pattern} AS pattern
        FROM rest, (SELECT DISTINCT {doubts} FROM {answers} WHERE {is_loose})) candidates
  JOIN kinds ON candidates.pattern IS NOT DISTINCT FROM kinds.pattern),
crowding AS (
  SELECT id FROM fits WHERE kinds_fitted = 1 QUALIFY sum(weight) OVER (PARTITION BY kind) > room)
FROM net WHERE weight < 0
UNION ALL
SELECT {columns}, (CASE WHEN weight > room THEN weight - room ELSE weight END)::BIGINT
FROM rest LEFT JOIN (SELECT id, sum(room) AS room FROM fits GROUP BY id) USING (id)
WHERE weight > coalesce(room, 0) OR id IN (FROM crowding)
UNION ALL
SELECT {examples}, (coalesce(found, 0) - required)::BIGINT
FROM kinds LEFT JOIN (SELECT kind, sum(weight) AS found FROM fits GROUP BY kind) USING (kind)
WHERE coalesce(found, 0) < required)";

/// The members of a pattern for a column that may be in doubt.
std::string known_parts(std::size_t i, const LogicalType& type) {
  std::string value = fmt::format("d{0} := d{0}, c{0} := CASE WHEN d{0} IS NULL THEN c{0} END", i);
  if (type.id() != LogicalTypeId::LIST && type.id() != LogicalTypeId::VARCHAR) return value;
  return value + ", " + parts_in_any_order(fmt::format("c{}", i), fmt::format("d{}", i), type);
}

BufferedRows find_unmatched_rows(Connection& connection, const Relation& view, Answers answers) {
  std::vector<bool> used = answers.used_slots();
  used.back() = true;
  answers.project(used);
  apply_view_semantics(*answers.plan);
  BufferedRows rows = connection.execute(std::move(answers.plan));

  const std::size_t count = answers.cells.size();
  std::vector<std::string> columns;
  std::vector<std::string> examples;
  std::vector<std::string> pattern;
  std::vector<std::string> doubts;
  std::string is_loose = "is_optional IS TRUE";
  for (std::size_t i = 0; i < count; ++i) {
    rows.fields[i].name = columns.emplace_back(fmt::format("c{}", i));
    examples.push_back(fmt::format("example[{}]", i + 1));
    pattern.push_back(used[count + i] ? known_parts(i, rows.fields[i].type) : fmt::format("c{0} := c{0}", i));
    if (!used[count + i]) continue;
    doubts.push_back(fmt::format("d{}", i));
    rows.fields[count + doubts.size() - 1].name = doubts.back();
    is_loose += fmt::format(" OR d{} IS NOT NULL", i);
  }
  rows.fields.back().name = "is_optional";
  if (doubts.empty()) doubts.emplace_back("true");

  // Only the view's own name is taken in this query.
  const std::string name = QualifiedName::parse(view.name).table + " answers";
  const LookupScope lookups(connection, {.private_tables = {{name, std::move(rows)}}});
  const auto listed = [](const std::vector<std::string>& parts) { return fmt::to_string(fmt::join(parts, ", ")); };
  return connection.execute(
      {fmt::format(matching_query, fmt::arg("view", QualifiedName::parse(view.name).sql()),
                   fmt::arg("answers", quote_identifier(name)), fmt::arg("columns", listed(columns)),
                   fmt::arg("examples", listed(examples)), fmt::arg("pattern", "struct_pack(" + listed(pattern) + ")"),
                   fmt::arg("doubts", listed(doubts)), fmt::arg("is_loose", is_loose))});
}

bool has_doubts(const Answers& answers) {
  return answers.analysis->may_give_up || std::ranges::count(answers.used_slots(), true) != std::ssize(answers.cells);
}

BoundQuery optimized_query(Connection& connection, const Relation& view) {
  BoundQuery query = bind_query(connection, ViewSpecification{view.name, view.view->definition->settings}.sql());
  optimize(connection.context(), query);
  return query;
}

/// Whether the view holds the answer in which all lists have their stable order. That needs no doubt to be followed.
bool has_stable_answer(TieAnalysis& analysis, Connection& connection, const Relation& view) {
  BoundQuery query = optimized_query(connection, view);
  // A list that nothing reads has no say in the order of the others.
  duckdb::Optimizer optimizer(*query.binder, connection.context());
  duckdb::RemoveUnusedColumns(optimizer).VisitOperator(*query.plan);
  spell_out_orders(analysis, query.plan, OpenOrder::settled);
  Answers answer{&analysis, std::move(query.plan)};
  for (const Term& column : columns_of(*answer.plan)) answer.cells.push_back({column});
  return find_unmatched_rows(connection, view, std::move(answer)).rows->Count() == 0;
}

Verdict judge_by(TieAnalysis& analysis, Connection& connection, const Relation& view, BufferedRows& differences) {
  BoundQuery query = optimized_query(connection, view);
  // A recomputed view has DuckDB's lists, which on several threads need not be in the order of their rows.
  if (view.view->definition->plan) spell_out_orders(analysis, query.plan, OpenOrder::kept);
  Answers answers = possible_answers(analysis, std::move(query.plan));
  if (analysis.choices() == 0 && !has_doubts(answers)) return Verdict::wrong;
  const BufferedRows unmatched = find_unmatched_rows(connection, view, std::move(answers));
  if (unmatched.rows->Count() == 0) return Verdict::explained;
  differences.rows->Reset();
  for (DataChunk& rows : unmatched.rows->Chunks()) differences.rows->Append(rows);
  return Verdict::wrong;
}

}  // namespace

Verdict judge_ties(const DatabasePtr& database, const SnapshotPtr& snapshot, const Relation& view,
                   BufferedRows& differences) {
  Verdict verdict = Verdict::undecided;
  // Runs `judge`, and returns how many choices it met.
  const auto attempt = [&](std::size_t examined, const auto& judge) {
    // A query that fails takes DuckDB's transaction with it.
    Session session(database, snapshot);
    apply_view_settings(view.view->definition->settings, view.view->refreshed_at, session.connection());
    TieAnalysis analysis(session.connection().context(), examined);
    try {
      verdict = with_lakelet_errors([&] { return judge(analysis, session.connection()); });
    } catch (const InvalidInputError&) {  // NOLINT(bugprone-empty-catch)
      // The analysis gave up, or an expression failed on an optional row. Another analysis may get through.
    } catch (const UnsupportedError&) {  // NOLINT(bugprone-empty-catch)
      // DuckDB has no CASE for some types.
    }
    return analysis.choices();
  };
  const auto by_doubts = [&](TieAnalysis& analysis, Connection& connection) {
    return judge_by(analysis, connection, view, differences);
  };
  // Every analysis allows every right answer, so the view must pass them all. The first tells how many there are.
  for (std::size_t examined = 0, choices = 0; examined <= choices && verdict != Verdict::wrong; ++examined) {
    choices = std::max(choices, attempt(examined, by_doubts));
  }
  if (verdict != Verdict::undecided || !view.view->definition->plan) return verdict;
  attempt(0, [&](TieAnalysis& analysis, Connection& connection) {
    return has_stable_answer(analysis, connection, view) ? Verdict::explained : Verdict::undecided;
  });
  return verdict;
}

}  // namespace lakelet
