#include "connectors/postgres/sink_change.h"

#include "connectors/postgres/sink_values.h"

namespace lakelet::postgres {
namespace {

class ChangeStatements {
 public:
  ChangeStatements(Server& server, ClientContext& context, const SinkTable& table, const Fields& columns)
      : server_(server), context_(context), table_(table), columns_(columns), names_(names_of(columns)) {}

  void insert(const LazyRows& rows) { copy_into(server_, context_, table_.name(), columns_, rows, table_.advice()); }

  /// A row whose key is both deleted and inserted is updated, which foreign keys and triggers tell apart.
  bool apply_by_key(const SinkChange& change) {
    stage("lakelet_old", change.deletes);
    stage("lakelet_new", change.inserts);
    const std::uint64_t deleted = write(
        fmt::format("DELETE FROM {} t USING lakelet_old o WHERE {} AND NOT EXISTS (SELECT FROM lakelet_new n WHERE {})",
                    table_.name(), same_key("t.", "o."), same_key("n.", "o.")));
    const std::uint64_t updated = write(fmt::format(
        "UPDATE {} t SET ({}) = ROW({}) FROM lakelet_new n JOIN lakelet_old o ON {} WHERE {}", table_.name(),
        quote_names(names_), quote_names(names_, "n."), same_key("n.", "o."), same_key("t.", "n.")));
    if (deleted + updated != change.deleted) return false;
    const std::uint64_t inserted = write(fmt::format(
        "INSERT INTO {} ({}) SELECT * FROM lakelet_new n WHERE NOT EXISTS (SELECT FROM lakelet_old o WHERE {})",
        table_.name(), quote_names(names_), same_key("n.", "o.")));
    // The update has taken one of several rows with the same key. This has the server name that key.
    if (updated + inserted != change.inserted)
      write(fmt::format("ALTER TABLE lakelet_new ADD PRIMARY KEY ({})", quote_names(table_.key())));
    return updated + inserted == change.inserted;
  }

  /// Rows are compared as text, in which NULLs are equal, and 0 and -0 are not.
  bool delete_by_value(const SinkChange& change) {
    stage("lakelet_old", change.deletes);
    return change.deleted == write(fmt::format(R"(
      DELETE FROM {0} target USING (
        SELECT t.tableoid AS leaf, t.ctid AS place, wanted.copies, row_number() OVER (PARTITION BY wanted.image) AS copy
        FROM (SELECT {1} AS hash, ROW({2})::text COLLATE "C" AS image, count(*) AS copies
              FROM lakelet_old o GROUP BY 1, 2) wanted
        JOIN {0} t ON {3} = wanted.hash AND ROW({4})::text COLLATE "C" = wanted.image) found
      WHERE target.ctid = found.place AND target.tableoid = found.leaf AND found.copy <= found.copies)",
                                               table_.name(), row_hash(names_, "o."), quote_names(names_, "o."),
                                               row_hash(names_, "t."), quote_names(names_, "t.")));
  }

 private:
  std::uint64_t write(const std::string& sql) { return server_.run(sql, {}, table_.advice()).written; }

  void stage(const std::string& name, const LazyRows& rows) {
    server_.run(fmt::format("CREATE TEMP TABLE {} ON COMMIT DROP AS SELECT {} FROM {} WITH NO DATA", name,
                            quote_names(names_), table_.name()),
                {},
                {{sql_state::no_privilege,
                  fmt::format("run: GRANT TEMP ON DATABASE {} TO {}", server_.database(), server_.role())}});
    copy_into(server_, context_, name, columns_, rows, table_.advice());
    server_.run("ANALYZE " + name);
  }

  std::string same_key(const std::string& left, const std::string& right) const {
    return fmt::format("({}) = ({})", quote_names(table_.key(), left), quote_names(table_.key(), right));
  }

  Server& server_;
  ClientContext& context_;
  const SinkTable& table_;
  const Fields& columns_;
  std::vector<std::string> names_;
};

}  // namespace

bool apply_sink_change(Server& server, ClientContext& context, const SinkTable& table, const Fields& columns,
                       const SinkChange& change) {
  ChangeStatements statements(server, context, table, columns);
  if (change.deleted != 0 && !table.key().empty()) return statements.apply_by_key(change);
  if (change.deleted != 0 && !statements.delete_by_value(change)) return false;
  if (change.inserted != 0) statements.insert(change.inserts);
  return true;
}

}  // namespace lakelet::postgres
