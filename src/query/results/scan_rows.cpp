#include "query/results/scan_rows.h"

#include <cstdlib>

#include "columnar/row_source.h"
#include "query/catalog/lake_table.h"
#include "query/change_rows.h"
#include "query/row_expressions.h"

namespace lakelet {
namespace {

[[noreturn]] void throw_no_ancestor(const Table::State& table) {
  throw InvalidInputError(fmt::format("since is not an ancestor of this version of {}", table.relation.name),
                          "give an earlier version of the same table, or a draft that led to this one");
}

class ScanStream final : public ChunkStream {
 public:
  explicit ScanStream(ScanDefinition request)
      : request_(std::move(request)), session_(request_.table->database, request_.table->snapshot) {
    session_.workspace().staging.verifies_files = request_.verifies;
  }

  ClientContext& context() override { return session_.user_connection().context(); }
  DataChunk* next() override {
    session_.workspace().cancellation.move_to_this_thread();
    return (request_.since ? request_.since : request_.table)->reading<NotFoundError>([&] { return fetch(); });
  }

 private:
  DataChunk* fetch() {
    Connection& connection = session_.user_connection();
    if (!request_.since) {
      if (!std::exchange(started_, true)) connection.start({request_.sql()}, request_.threads);
      return connection.fetch();
    }
    if (!changes_) {
      changes_.emplace(read_changes(connection, request_.table->relation.name,
                                    history_of(*request_.table, *request_.since), request_.columns, request_.filter));
    }
    session_.workspace().cancellation.check();
    return changes_->next();
  }

  ScanDefinition request_;
  Session session_;
  bool started_ = false;
  std::optional<BufferedSource> changes_;
};

class ScanRows final : public Result::Rows {
 public:
  explicit ScanRows(ScanDefinition request)
      : Rows(request.table->database, request.since ? change_fields(request.columns) : request.columns, true),
        request_(std::move(request)) {}

  std::unique_ptr<ChunkStream> open() const override { return std::make_unique<ScanStream>(request_); }

  // There is a split for each fragment that may have a row. Changes are paired across fragments, so they are one split.
  std::vector<Split> splits() const override {
    const Table::State& table = *request_.table;
    if (!table.is_committed()) {
      throw InvalidInputError(fmt::format("this draft of {} exists only here", table.relation.name),
                              "commit it before you split it");
    }
    Json json{{"lake", to_hex(database->store().address(""))},
              {"branch", database->options().branch},
              {"version", table.snapshot->version},
              {"table", table.relation.table->id},
              {"columns", names_of(request_.columns)},
              {"verifies", request_.verifies},
              {"name", table.relation.name}};
    if (request_.filter) json["filter"] = *request_.filter;
    Session session(database, table.snapshot);
    json["time_zone"] = session.user_connection().time_zone();
    if (request_.since) {
      json["since"] = request_.since->snapshot->version;
      return {{json.dump()}};
    }
    std::vector<Split> splits;
    const TableVersion& stored = *table.relation.table;
    for (const FragmentPtr& fragment :
         request_.filter ? fragments_for(session.user_connection(), stored, request_.sql()) : stored.fragments) {
      json["first_row_id"] = fragment->first_row_id;
      splits.push_back({json.dump()});
    }
    return splits;
  }

 private:
  ScanDefinition request_;
};

}  // namespace

std::string ScanDefinition::sql() const {
  std::vector<std::string> names;
  for (const Field& field : columns) names.push_back(quote_identifier(field.name));
  return fmt::format("SELECT {} {}", fmt::join(names, ", "), from_where(table->relation, filter, alias));
}

Scan make_scan(ScanDefinition request) { return Scan(std::make_shared<ScanRows>(std::move(request))); }

Scan scan_whole_table(const DatabasePtr& database, const SnapshotPtr& snapshot, const std::string& name) {
  const Relation& relation = snapshot->at(name);
  return make_scan({.table = std::make_shared<const Table::State>(Table::State{database, snapshot, relation}),
                    .columns = relation.table->schema->visible_fields(),
                    .verifies = verifies_by_default()});
}

bool verifies_by_default() {
  const char* variable = std::getenv("LAKELET_VERIFY_CHECKSUMS");
  const std::string word = StringUtil::Lower(variable != nullptr ? variable : "");
  if (word == "0" || word == "false" || word == "no" || word == "off") return false;
  if (word.empty() || word == "1" || word == "true" || word == "yes" || word == "on") return true;
  throw InvalidInputError(fmt::format("LAKELET_VERIFY_CHECKSUMS is {:?}", word), "set it to 1 or 0");
}

TableHistory history_of(const Table::State& table, const Table::State& since) {
  const TablePtr& later = table.relation.table;
  if (since.relation.table->id != later->id || (!table.is_committed() && !table.draft)) throw_no_ancestor(table);
  const Changes own = table.draft ? table.draft->changes : Changes();
  if (!since.is_committed()) {
    if (!since.draft) throw_no_ancestor(table);
    const auto [unread, unmatched] = std::ranges::mismatch(own, since.draft->changes);
    if (unmatched != since.draft->changes.end()) throw_no_ancestor(table);
    return {{unread, own.end()}, [earlier = since.relation.table] { return earlier; }, later};
  }
  TableHistory history = history_between(table.database->log(), *since.snapshot,
                                         table.draft ? *table.draft->base : *table.snapshot, later->id);
  history.changes.insert(history.changes.end(), own.begin(), own.end());
  history.later = later;
  return history;
}

}  // namespace lakelet
