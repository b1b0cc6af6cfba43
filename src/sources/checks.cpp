#include "sources/checks.h"

#include "connectors/facts.h"
#include "editing/filters.h"
#include "query/row_expressions.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

Json checks_of(const Relation& relation) {
  return relation.source ? relation.source->settings.value("checks", Json::array()) : Json::array();
}

/// Counts the rows that fail a check, and keeps the first few.
class Offenders {
 public:
  explicit Offenders(Fields fields) : fields_(std::move(fields)) {}

  void add(DataChunk& rows, idx_t row) {
    constexpr std::size_t most = 5;
    if (++count_ > most) return;
    std::vector<std::string> values;
    for (const Field& field : fields_) {
      values.push_back(field.name + " = " + rows.GetValue(values.size(), row).ToSQLString().substr(0, 100));
    }
    lines_ += fmt::format("\n  {}", fmt::join(values, ", "));
  }

  void refuse_any(const std::string& source, const Fact& check) const {
    if (count_ == 0) return;
    throw CheckError(fmt::format("{} {} of {} {} the check {}:{}", count_, count_ == 1 ? "row" : "rows", source,
                                 count_ == 1 ? "fails" : "fail", describe_fact(check), lines_),
                     "correct them in the source, or change the check; nothing was committed");
  }

 private:
  Fields fields_;
  std::uint64_t count_ = 0;
  std::string lines_;
};

/// Returns a SQL condition that is true for each row that fails the check.
std::string offence_sql(ClientContext& context, const Fact& check) {
  const std::string column = quote_identifier(columns_in(check).front());
  const auto* range = std::get_if<Range>(&check);
  if (range == nullptr) return column + " IS NULL";
  return fmt::format("({0} < {1} OR {0} > {2}) IS TRUE", column, literal_sql(context, range->low),
                     literal_sql(context, range->high));
}

std::vector<Fact> facts_of_key(const Schema& schema) {
  std::vector<Fact> facts;
  const Unique key{names_of(schema, schema.unique_key())};
  for (const std::string& column : key.columns) facts.emplace_back(NotNull{column});
  facts.emplace_back(key);
  return facts;
}

}  // namespace

SourceChecks::SourceChecks(Session& session, std::string name) : session_(session), name_(std::move(name)) {
  const Relation* relation = session.snapshot().find(name_);
  if (relation == nullptr) return;
  earlier_table_ = relation->table;
  earlier_position_ = session.transaction().position(name_);
  earlier_checks_ = checks_of(*relation);
}

void SourceChecks::run(const PullFacts& known, SourceReport& report) {
  const Relation source = session_.snapshot().at(name_);
  const Schema& schema = *source.table->schema;
  const Json checks = checks_of(source);
  const bool are_known = earlier_table_ && earlier_table_->id == source.table->id && checks == earlier_checks_;
  if (checks.empty() || (are_known && earlier_table_ == source.table)) return;
  const auto changes = are_known ? session_.transaction().history_since(name_, earlier_position_) : std::nullopt;
  const std::optional<TableHistory> no_history;

  for (const Fact& check : checks_from_json(checks)) {
    if (columns_in(check).empty()) throw InvalidInputError("a Unique check names no column", "give it one or more");
    try {
      // A column that is new, or was written anew in another type, has values that no inserted row shows.
      bool has_new_field = false;
      for (const std::string& column : columns_in(check)) {
        const FieldId id = schema.named(column, source.name).id;
        has_new_field = has_new_field || (changes && earlier_table_->schema->find(id) == nullptr);
      }
      const std::optional<TableHistory>& history = has_new_field ? no_history : changes;
      const auto any_implies = [&](const std::vector<Fact>& facts) {
        return std::ranges::any_of(
            facts, [&](const Fact& fact) { return implies(session_.connection(), schema, fact, check); });
      };
      const auto* unique = std::get_if<Unique>(&check);
      // What is unique within a batch may still repeat a row of the table.
      const bool is_proved = any_implies(facts_of_key(schema)) || any_implies(known.of_all) ||
                             (history && unique == nullptr && any_implies(known.of_inserted));
      (is_proved ? report.proved : report.checked).push_back(describe_fact(check));
      if (is_proved) continue;
      if (unique == nullptr) {
        with_lakelet_errors([&] { check_values(source, check, history); });
      } else if (!history || report.inserted != 0) {
        check_unique(source, *unique);
      }
    } catch (const CheckError&) {
      throw;
    } catch (InvalidInputError& error) {
      error.locate("the check " + describe_fact(check));
      throw;
    }
  }
}

void SourceChecks::check_values(const Relation& source, const Fact& check, const std::optional<TableHistory>& history) {
  ClientContext& context = session_.connection().context();
  const RowExpressions bound =
      bind_row_expressions(context, source, {offence_sql(context, check)}, source.table->schema->fields);
  duckdb::ExpressionExecutor executor(context, *bound.expressions[0]);
  Offenders offenders(bound.inputs);
  SelectionVector failing(chunk_rows);
  const auto examine = [&](DataChunk& rows, Weight weight) {
    const idx_t count = weight > 0 ? executor.SelectExpression(rows, failing) : 0;
    for (idx_t i = 0; i < count; ++i) offenders.add(rows, failing[i]);
  };
  if (history) {
    read_touched_rows(session_.workspace(), *history, bound.inputs, examine);
  } else {
    scan_table(session_.workspace(), *source.table, {.fields = bound.inputs},
               [&](DataChunk& rows) { examine(rows, 1); });
  }
  offenders.refuse_any(source.name, check);
}

void SourceChecks::check_unique(const Relation& source, const Unique& check) {
  std::vector<std::string> columns;
  for (const std::string& column : check.columns) columns.push_back(quote_identifier(column));
  const std::string from = from_where(source, std::nullopt);
  Connection& connection = session_.connection();
  Offenders offenders(connection.start(
      {fmt::format("SELECT * {0} SEMI JOIN (SELECT {1} {0} GROUP BY {1} HAVING count(*) > 1) USING ({1}) ORDER BY {1}",
                   from, fmt::join(columns, ", "))}));
  while (DataChunk* rows = connection.fetch()) {
    for (idx_t row = 0; row < rows->size(); ++row) offenders.add(*rows, row);
  }
  offenders.refuse_any(source.name, check);
}

}  // namespace lakelet
