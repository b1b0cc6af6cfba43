#include "query/results/streamed_rows.h"

#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/multi_statement.hpp>

namespace lakelet {
namespace {

class RunningQuery {
 public:
  RunningQuery(Session& caller, StreamedQuery query)
      : session_(caller.shared_database(), caller.base()),
        connection_(session_.user_connection()),
        lookups_(connection_, {std::move(query.tables)}) {
    connection_.set_time(caller.user_connection().time());
    session_.with_gc_conflicts([&] {
      // A PIVOT first creates the types of its columns.
      auto parts = connection_.parse(query.sql);
      for (auto& part : std::span(parts).first(parts.size() - 1))
        connection_.execute(std::move(part), query.sql, query.parameters);
      fields_ = connection_.start(std::move(parts.back()), query.sql, std::move(query.parameters));
    });
  }

  const Fields& fields() const { return fields_; }
  const NameSet& read_names() const { return lookups_.requested_names(); }
  ClientContext& context() { return connection_.context(); }

  DataChunk* next() {
    session_.workspace().cancellation.move_to_this_thread();
    return session_.with_gc_conflicts([&] { return connection_.fetch(); });
  }

 private:
  Session session_;
  Connection& connection_;
  LookupScope lookups_;
  Fields fields_;
};

/// The query goes to the first reader that asks for a row, since many ask only for the columns. It ends with that one.
class UnreadQuery {
 public:
  explicit UnreadQuery(std::shared_ptr<RunningQuery> query) : query_(std::move(query)) {}

  std::shared_ptr<RunningQuery> get(bool takes) {
    const std::scoped_lock lock(mutex_);
    if (query_) return takes ? std::exchange(query_, nullptr) : query_;
    throw InvalidInputError("this result is streamed, and has already been read",
                            "run the query again, or without stream to keep its rows");
  }

 private:
  std::mutex mutex_;
  std::shared_ptr<RunningQuery> query_;
};

class QueryStream final : public ChunkStream {
 public:
  explicit QueryStream(std::shared_ptr<UnreadQuery> unread) : unread_(std::move(unread)), query_(unread_->get(false)) {}

  ClientContext& context() override { return query_->context(); }
  DataChunk* next() override {
    if (unread_) {
      unread_->get(true);
      unread_.reset();
    }
    return query_->next();
  }

 private:
  std::shared_ptr<UnreadQuery> unread_;
  std::shared_ptr<RunningQuery> query_;
};

class StreamedRows final : public Result::Rows {
 public:
  StreamedRows(DatabasePtr owner, const std::shared_ptr<RunningQuery>& query)
      : Rows(std::move(owner), query->fields(), true), unread_(std::make_shared<UnreadQuery>(query)) {}

  std::unique_ptr<ChunkStream> open() const override { return std::make_unique<QueryStream>(unread_); }

 private:
  std::shared_ptr<UnreadQuery> unread_;
};

}  // namespace

bool is_one_query(const std::string& text) {
  duckdb::Parser parser;
  try {
    parser.ParseQuery(text);
  } catch (const duckdb::Exception&) {
    return false;
  }
  if (parser.statements.size() != 1) return false;
  const duckdb::SQLStatement* last = parser.statements[0].get();
  if (last->type == duckdb::StatementType::MULTI_STATEMENT)
    last = last->Cast<duckdb::MultiStatement>().statements.back().get();
  return last->type == duckdb::StatementType::SELECT_STATEMENT;
}

Result stream_query(Session& caller, StreamedQuery query, NameSet* read) {
  const auto running = std::make_shared<RunningQuery>(caller, std::move(query));
  if (read != nullptr) read->insert(running->read_names().begin(), running->read_names().end());
  return Result(std::make_shared<StreamedRows>(caller.shared_database(), running));
}

}  // namespace lakelet
