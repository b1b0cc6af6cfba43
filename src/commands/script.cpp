#include "commands/script.h"

#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/alter_statement.hpp>
#include <duckdb/parser/statement/copy_statement.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/parser/statement/delete_statement.hpp>
#include <duckdb/parser/statement/drop_statement.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/parser/statement/insert_statement.hpp>
#include <duckdb/parser/statement/merge_into_statement.hpp>
#include <duckdb/parser/statement/set_statement.hpp>
#include <duckdb/parser/statement/update_statement.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>

#include "base/scope_exit.h"
#include "catalog/objects/sql_names.h"
#include "commands/commit.h"
#include "commands/refresh.h"
#include "commands/statements.h"
#include "commands/view_definition.h"
#include "editing/row_edits.h"
#include "query/objects/object_entries.h"
#include "query/objects/object_statements.h"
#include "query/parameters/open_parameters.h"
#include "query/parameters/repeated_insert.h"
#include "query/results/rows.h"
#include "query/results/streamed_rows.h"
#include "query/returning.h"
#include "sources/sources.h"
#include "views/checks/check_views.h"

namespace lakelet {
namespace {

using Type = duckdb::StatementType;

/// Statements that commit together.
struct Unit {
  std::span<const Statement> statements;
  bool commits = true;
};

bool is_boundary(const Statement& statement) { return std::holds_alternative<TransactionStatement>(statement.kind); }

bool is(const Statement& statement, TransactionStatement kind) {
  const auto* found = std::get_if<TransactionStatement>(&statement.kind);
  return found != nullptr && *found == kind;
}

std::vector<Unit> group_into_units(const std::vector<Statement>& statements) {
  std::vector<Unit> units;
  for (auto first = statements.begin(); first != statements.end();) {
    auto last = first;
    if (is_boundary(*first)) {
      last = std::find_if(first + 1, statements.end(), is_boundary);
      if (!is(*first, TransactionStatement::begin) || last == statements.end() ||
          is(*last, TransactionStatement::begin)) {
        throw InvalidInputError("BEGIN and COMMIT or ROLLBACK do not pair up",
                                "a transaction begins and ends within one call, and does not nest");
      }
    }
    units.push_back({{first, last + 1}, !is(*last, TransactionStatement::roll_back)});
    first = last + 1;
  }
  return units;
}

/// Refuses what would take effect in memory only, or outside the lake. A setting could also change what a view means.
void check_supported(duckdb::SQLStatement& statement, const SqlText& sql) {
  switch (statement.type) {
    case Type::EXPLAIN_STATEMENT:
      return check_supported(*statement.Cast<duckdb::ExplainStatement>().stmt, sql);
    case Type::SET_STATEMENT: {
      auto& set = statement.Cast<duckdb::SetStatement>();
      if (set.scope == duckdb::SetScope::VARIABLE) return;
      if (!StringUtil::CIEquals(set.name, "TimeZone")) break;
      set.scope = duckdb::SetScope::SESSION;
      return;
    }
    case Type::CREATE_STATEMENT:
      if (statement.Cast<duckdb::CreateStatement>().info->type == duckdb::CatalogType::SECRET_ENTRY) break;
      return;
    case Type::SELECT_STATEMENT:
    case Type::INSERT_STATEMENT:
    case Type::UPDATE_STATEMENT:
    case Type::DELETE_STATEMENT:
    case Type::MERGE_INTO_STATEMENT:
    case Type::DROP_STATEMENT:
    case Type::ALTER_STATEMENT:
    case Type::COPY_STATEMENT:
    case Type::CALL_STATEMENT:
      return;
    default:
      break;
  }
  throw UnsupportedError(fmt::format("a lake does not support {:?}", sql.text.substr(0, 60)),
                         "it would not be stored in the lake; threads and memory_limit are set when it is opened");
}

/// The relation whose rows the statement writes, or that it drops or alters.
std::optional<SqlName> target_of(const duckdb::SQLStatement& statement) {
  const auto named = [](const auto& parts, const std::string& name) {
    return std::optional(SqlName{ObjectKind::plain_view, parts.catalog, parts.schema, name});
  };
  const auto of_table = [](const duckdb::TableRef& table) -> std::optional<SqlName> {
    if (table.type != duckdb::TableReferenceType::BASE_TABLE) return std::nullopt;
    const auto& base = table.Cast<duckdb::BaseTableRef>();
    return SqlName{ObjectKind::plain_view, base.catalog_name, base.schema_name, base.table_name};
  };
  switch (statement.type) {
    case Type::INSERT_STATEMENT:
      return named(statement.Cast<duckdb::InsertStatement>(), statement.Cast<duckdb::InsertStatement>().table);
    case Type::UPDATE_STATEMENT:
      return of_table(*statement.Cast<duckdb::UpdateStatement>().table);
    case Type::DELETE_STATEMENT:
      return of_table(*statement.Cast<duckdb::DeleteStatement>().table);
    case Type::MERGE_INTO_STATEMENT:
      return of_table(*statement.Cast<duckdb::MergeIntoStatement>().target);
    case Type::COPY_STATEMENT: {
      const duckdb::CopyInfo& copy = *statement.Cast<duckdb::CopyStatement>().info;
      return copy.is_from ? named(copy, copy.table) : std::nullopt;
    }
    case Type::DROP_STATEMENT:
      return named(*statement.Cast<duckdb::DropStatement>().info, statement.Cast<duckdb::DropStatement>().info->name);
    case Type::ALTER_STATEMENT:
      return named(*statement.Cast<duckdb::AlterStatement>().info, statement.Cast<duckdb::AlterStatement>().info->name);
    default:
      return std::nullopt;
  }
}

/// DuckDB would refuse to write to a plain view without saying why, and does not know the word MATERIALIZED.
void check_target(Connection& connection, const duckdb::SQLStatement& statement, const DuckDbStatement& kind) {
  const bool is_definition = statement.type == Type::DROP_STATEMENT || statement.type == Type::ALTER_STATEMENT;
  if (is_definition && !kind.is_about_materialized_view) return;
  const Snapshot& snapshot = connection.session().snapshot();
  const std::optional<SqlName> target = snapshot.records.objects.empty() ? std::nullopt : target_of(statement);
  const std::optional<std::string> key = target ? target->key() : std::nullopt;
  const ObjectPtr view = key ? find_record(snapshot.records.objects, *key) : nullptr;
  if (!view || (view->named.schema == default_schema && is_shadowed(connection, view->kind, view->name))) return;
  throw InvalidInputError(fmt::format("{} is a plain view, which stores no rows", view->name),
                          is_definition ? "leave out MATERIALIZED" : "write to the tables that it reads");
}

/// One row for each source and view, in the words of the report.
BufferedRows rows_of_report(ClientContext& context, const Report& report) {
  BufferedRows rows = make_buffered_rows(context, {{1, "name", LogicalType::VARCHAR},
                                                   {2, "mode", LogicalType::VARCHAR},
                                                   {3, "reason", LogicalType::VARCHAR},
                                                   {4, "inserted", LogicalType::UBIGINT},
                                                   {5, "deleted", LogicalType::UBIGINT},
                                                   {6, "rows_read", LogicalType::UBIGINT}});
  const auto count = duckdb::Value::UBIGINT;
  for (const SourceReport& source : report.sources) {
    const char* mode = source.inserted + source.deleted == 0 ? "unchanged" : "pulled";
    append_values(rows, {source.name, source.detached ? "detached" : mode, duckdb::Value(), count(source.inserted),
                         count(source.deleted), duckdb::Value()});
  }
  for (const ViewReport& view : report.views) {
    append_values(rows, {view.name, to_string(view.mode), view.reason ? duckdb::Value(*view.reason) : duckdb::Value(),
                         count(view.inserted), count(view.deleted), count(view.rows_read)});
  }
  return rows;
}

class Script {
 public:
  Script(Session& session, const std::vector<Statement>& statements, const Parameters& parameters)
      : session_(session), parameters_(parameters) {
    for (const Statement& statement : statements) {
      if (is_boundary(statement)) continue;
      takes_parameters_ = statement.text_for_duckdb() != nullptr ? &statement : nullptr;
    }
    if (takes_parameters_ == nullptr && !parameters.empty()) {
      throw InvalidInputError("the last statement takes no parameters", "write the values into it");
    }
  }

  void run(const Unit& unit) {
    const auto work = [&] {
      const ScopeExit wait([&] { session_.wait_for_compaction(); });
      for (const Statement& statement : unit.statements) run(statement, unit.commits);
    };
    if (unit.commits) {
      const Statement& first = unit.statements.front();
      const Replay replay =
          std::holds_alternative<RefreshStatement>(first.kind) ? Replay::only_conflicting : Replay::all;
      commit(session_, {unit.statements.size() == 1 ? first.operation : "transaction", work, replay});
    } else {
      with_lakelet_errors(work);
      session_.roll_back();
    }
  }

  ScriptOutcome outcome() {
    if (!rows_) rows_ = make_buffered_rows(session_.connection().context(), {{1, "Success", LogicalType::BOOLEAN}});
    ScriptOutcome last{std::move(*rows_), is_query_, {}, is_report_};
    if (is_query_) last.tables_shown = std::move(names_);
    return last;
  }

  /// `commits_soon` says that the same call will commit.
  void run(const Statement& statement, bool commits_soon = false) {
    rows_.reset();
    is_query_ = false;
    is_report_ = false;
    session_.start_statement();
    // Compaction shares DuckDB's context with views and definitions, which may change its settings or roll it back.
    if (!std::holds_alternative<DuckDbStatement>(statement.kind)) session_.wait_for_compaction();
    if (const auto* view = std::get_if<CreateViewStatement>(&statement.kind)) {
      create_view(*view);
    } else if (const auto* views = std::get_if<RefreshStatement>(&statement.kind)) {
      give_report(refresh(session_, {.options = {.names = views->names}, .pull = pull_source}));
    } else if (const auto* replacing = std::get_if<OverwriteStatement>(&statement.kind)) {
      overwrite(*replacing, parameters_of(statement));
    } else if (std::holds_alternative<DuckDbStatement>(statement.kind)) {
      for (auto& part : session_.user_connection().parse(statement.sql)) {
        if (commits_soon && is_query_or_write(*part)) {
          session_.start_compaction();
        } else {
          session_.wait_for_compaction();
        }
        run_in_duckdb(std::move(part), statement);
      }
    }
  }

  /// Runs `part` in place of the statement's text.
  void run_parsed(duckdb::unique_ptr<duckdb::SQLStatement> part, const Statement& statement) {
    session_.start_statement();
    run_in_duckdb(std::move(part), statement);
  }

 private:
  Parameters parameters_of(const Statement& statement) const {
    return &statement == takes_parameters_ ? parameters_ : Parameters();
  }

  void give_report(const Report& report) {
    rows_ = rows_of_report(session_.connection().context(), report);
    is_report_ = true;
  }

  void create_view(const CreateViewStatement& view) {
    if (view.if_not_exists && has_key(session_.snapshot(), relation_key(view.name))) return;
    const ViewReport report = define_view(session_, specify_view(view.name, view.query, view.options),
                                          view.options.replace, view.full_refresh);
    if (view.has_checks) declare_checks(session_, report.name, view.options.checks);
    give_report({.views = {report}});
  }

  void overwrite(const OverwriteStatement& statement, const Parameters& parameters) {
    Connection& connection = session_.user_connection();
    const QualifiedName name = QualifiedName::parse(statement.name);
    if (name.schema == default_schema && is_shadowed(connection, ObjectKind::plain_view, name.table)) {
      throw UnsupportedError(
          fmt::format("INSERT OVERWRITE cannot write {}, which is TEMP or was passed in tables=", name.table),
          "use DELETE and INSERT, or give that table another name");
    }
    duckdb::vector<duckdb::unique_ptr<duckdb::SQLStatement>> parts;
    constexpr const char* form = "write INSERT OVERWRITE name SELECT ..., with no column list, BY NAME or RETURNING";
    try {
      parts = connection.parse(statement.query);
    } catch (InvalidInputError& error) {
      error.reword(error.what(), form);
      throw;
    }
    if (!is_one_query(statement.query.text)) throw InvalidInputError("INSERT OVERWRITE takes a query", form);
    for (auto& part : parts) rows_ = connection.execute(std::move(part), statement.query, parameters);
    BufferedSource rows(*rows_);
    overwrite_with_difference(session_, statement.name, rows);
    rows_ = rows_of_count(connection.context(), rows_->rows->Count());
  }

  void run_in_duckdb(duckdb::unique_ptr<duckdb::SQLStatement> part, const Statement& statement) {
    Connection& connection = session_.user_connection();
    const Type type = part->type;
    // Tools send VACUUM and ANALYZE out of habit. A lake compacts itself, and its statistics are always current.
    if (type == Type::VACUUM_STATEMENT) return;
    const bool returns_rows = has_returning(*part);
    check_supported(*part, statement.sql);
    check_target(connection, *part, std::get<DuckDbStatement>(statement.kind));
    if (std::get<DuckDbStatement>(statement.kind).replaces_index)
      part->Cast<duckdb::CreateStatement>().info->on_conflict = duckdb::OnCreateConflict::REPLACE_ON_CONFLICT;
    if (type == Type::CREATE_STATEMENT && keeps_its_text(*part->Cast<duckdb::CreateStatement>().info)) {
      if (!parameters_of(statement).empty())
        throw InvalidInputError("a view or a macro cannot have parameters", "write the values into it");
      return create_from_text(session_, *part->Cast<duckdb::CreateStatement>().info, statement.sql);
    }
    const LookupScope lookups(connection);
    rows_ = connection.execute(std::move(part), statement.sql, parameters_of(statement));
    // A replay compares what a write returned, so other changes to its tables need not conflict.
    names_ = returns_rows ? decltype(names_)() : lookups.requested_names();
    is_query_ = type == Type::SELECT_STATEMENT || type == Type::EXPLAIN_STATEMENT || type == Type::CALL_STATEMENT;
    is_query_ = is_query_ || returns_rows;
    if (type == Type::SET_STATEMENT) session_.database().set_user_settings(connection.settings());
  }

  Session& session_;
  const Parameters& parameters_;
  const Statement* takes_parameters_ = nullptr;
  std::optional<BufferedRows> rows_;
  bool is_query_ = false;
  bool is_report_ = false;
  /// The tables that the last statement read.
  NameSet names_;
};

/// Adds what one row of parameters gave to what the earlier rows did.
void add_outcome(ClientContext& context, ScriptOutcome outcome, std::optional<ScriptOutcome>& all) {
  if (!all) all = {make_buffered_rows(context, outcome.rows.fields), outcome.is_query, {}, outcome.is_report};
  if (types_of(all->rows.fields) != types_of(outcome.rows.fields)) {
    throw InvalidInputError("the query gives other columns for some rows of its parameters",
                            "cast each parameter to its type");
  }
  all->tables_shown.merge(outcome.tables_shown);
  if (const auto count = outcome.is_query ? std::nullopt : count_in(outcome.rows)) {
    all->rows = rows_of_count(context, *count + count_in(all->rows).value_or(0));
  } else {
    for (DataChunk& rows : outcome.rows.rows->Chunks()) all->rows.rows->Append(rows);
  }
}

/// Gives the SQL as DuckDB parses it if it is one query or one write of rows, and otherwise null.
duckdb::unique_ptr<duckdb::SQLStatement> parse_if_single(Session& session, const std::vector<Statement>& statements) {
  if (statements.size() != 1 || !std::holds_alternative<DuckDbStatement>(statements[0].kind)) return nullptr;
  auto parts = session.user_connection().parse(statements[0].sql);
  return parts.size() == 1 && is_query_or_write(*parts[0]) ? std::move(parts[0]) : nullptr;
}

/// Runs the statements, or `parsed` in place of the only one.
ScriptOutcome run_once(Session& session, const std::vector<Statement>& statements, const Parameters& parameters,
                       duckdb::unique_ptr<duckdb::SQLStatement> parsed = nullptr) {
  Script script(session, statements, parameters);
  if (parsed) {
    script.run_parsed(std::move(parsed), statements[0]);
  } else {
    for (const Statement& statement : statements) script.run(statement);
  }
  return script.outcome();
}

ScriptOutcome run_batch(Session& session, const std::vector<Statement>& statements, std::span<const Parameters> rows) {
  constexpr std::size_t most_inserted_values = 4096;
  ClientContext& context = session.connection().context();
  if (rows.empty()) return {rows_of_count(context, 0)};
  const auto parsed = parse_if_single(session, statements);
  const bool inserts_together = parsed && is_repeatable_insert(*parsed, rows);
  std::optional<ScriptOutcome> all;
  while (!rows.empty()) {
    session.workspace().cancellation.check();
    std::size_t count = 1;
    if (inserts_together) {
      count = std::min(rows.size(), most_inserted_values / (rows[0].size() + 1) + 1);
      RepeatedInsert insert = repeat_insert(*parsed, rows.first(count));
      add_outcome(context, run_once(session, statements, insert.parameters, std::move(insert.statement)), all);
    } else {
      add_outcome(context, run_once(session, statements, rows[0], parsed ? parsed->Copy() : nullptr), all);
    }
    rows = rows.subspan(count);
  }
  return std::move(all.value());
}

Result run_for_each_row(Session& session, const BufferedSql& sql) {
  std::optional<ScriptOutcome> all;
  transact(session, "transaction", [&] { all = run_within_transaction(session, sql); });
  return make_result(session.shared_database(), std::move(all.value().rows), all->is_query);
}

}  // namespace

Result run_script(Session& session, const BufferedSql& sql, bool stream) {
  if (sql.parameter_rows) return run_for_each_row(session, sql);
  const std::vector<Statement> statements = split_statements(sql.text);
  const std::vector<Unit> units = group_into_units(statements);
  const LookupScope lookups(session.user_connection(), {sql.tables});
  Script script(session, statements, sql.parameters);
  for (const Statement& statement : statements) {
    const SqlText* part = statement.text_for_duckdb();
    if (units.size() > 1 && part != nullptr)
      with_lakelet_errors([&] { duckdb::Parser().ParseQuery(part->text); }, *part);
  }
  for (const Unit& unit : units) {
    if (stream && &unit == &units.back() && is_one_query(statements.back().sql.text))
      return stream_query(session, {statements.back().sql, sql.parameters, sql.tables});
    script.run(unit);
  }
  ScriptOutcome last = script.outcome();
  return make_result(session.shared_database(), std::move(last.rows), last.is_query);
}

ScriptOutcome run_within_transaction(Session& session, const BufferedSql& sql) {
  const std::vector<Statement> statements = split_statements(sql.text);
  if (const auto boundary = std::ranges::find_if(statements, is_boundary); boundary != statements.end()) {
    throw InvalidInputError(fmt::format("{} is within a transaction", boundary->sql.text),
                            "call its commit() or rollback()");
  }
  const LookupScope lookups(session.user_connection(), {sql.tables});
  return sql.parameter_rows ? run_batch(session, statements, *sql.parameter_rows)
                            : run_once(session, statements, sql.parameters);
}

}  // namespace lakelet
