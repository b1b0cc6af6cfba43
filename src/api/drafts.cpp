// A draft is a transaction on one table that has been put aside. Each write takes it up in a session of its own.
#include "api/drafts.h"

#include <ranges>

#include "api/call_lock.h"
#include "base/concurrency/call_scope.h"
#include "base/scope_exit.h"
#include "columnar/arrow/arrow_reader.h"
#include "commands/commit.h"
#include "commands/refresh.h"
#include "editing/edits_by_id.h"
#include "editing/file_edits.h"
#include "editing/row_edits.h"
#include "editing/row_merge.h"
#include "query/row_expressions.h"

namespace lakelet {
namespace {

void take_up(Session& session, const Table::State& table) {
  const std::string& name = table.relation.name;
  table.reading<ConflictError>(
      [&] { session.writable_transaction().adopt(name, *table.draft->base->at(name).table, table.draft->changes); });
  session.workspace().staging.add_payload_bytes(table.draft->payload_bytes);
}

class Drafting {
 public:
  explicit Drafting(std::shared_ptr<const Table::State> table)
      : name(table->relation.name),
        session(table->database, table->draft ? table->draft->base : table->snapshot),
        from_(std::move(table)) {
    if (from_->draft) {
      take_up(session, *from_);
    } else if (!from_->is_committed()) {
      throw InvalidInputError(fmt::format("this version of {} belongs to a transaction", name),
                              "write through that transaction");
    }
  }

  ArrowReader read(ArrowStream data) { return {session.user_connection().context(), std::move(data)}; }

  Table finish(const std::string& operation) {
    const RelationWrites& drafts = session.transaction().writes().relations;
    DraftChain chain = from_->draft.value_or(DraftChain{from_->snapshot});
    if (drafts.empty() || drafts.at(name).changes.size() == chain.changes.size()) return Table(from_);
    catch_up_views(session);
    chain.changes = drafts.at(name).changes;
    chain.operation = chain.operation.empty() || chain.operation == operation ? operation : "edit";
    chain.payload_bytes = session.workspace().staging.payload_bytes();
    return make_table(from_->database, std::make_shared<const Snapshot>(session.snapshot()), name, std::move(chain));
  }

  const std::string name;
  Session session;

 private:
  std::shared_ptr<const Table::State> from_;
};

template <class Work>
Table write(const std::shared_ptr<const Table::State>& table, const char* operation, Work work) {
  const CallScope scope(table->database->options().should_cancel);
  return with_lakelet_errors([&] {
    Drafting drafting(table);
    table->reading<ConflictError>([&] { work(drafting); });
    return drafting.finish(operation);
  });
}

/// A write of several calls. `Work` has `finish` and `is_broken`.
template <class Work>
class OpenWrite {
 public:
  explicit OpenWrite(std::shared_ptr<const Table::State> table) : drafting_(std::in_place, std::move(table)) {}

  template <class Call>
  auto call(Call run) {
    const std::scoped_lock lock(mutex_);
    if (!drafting_) throw InvalidInputError("this writer has finished", "start another from the draft that it gave");
    drafting_->session.database().check_process();
    if (work_ && work_->is_broken()) {
      throw InvalidInputError("an earlier call of this writer failed half way", "start another; nothing was published");
    }
    const CallScope scope(drafting_->session.database().options().should_cancel);
    return with_lakelet_errors([&] { return run(*drafting_, work_); });
  }

  Table finish(const char* operation) {
    return call([&](Drafting& drafting, std::optional<Work>& work) {
      const ScopeExit ending([this] { work_.reset(), drafting_.reset(); });
      work->finish();
      return drafting.finish(operation);
    });
  }

 private:
  CallLock mutex_;
  std::optional<Drafting> drafting_;
  std::optional<Work> work_;
};

/// By table. Of a draft and its successor, the successor.
std::vector<const Table::State*> choose_drafts(Database& database, const std::vector<const Table::State*>& tables) {
  std::map<std::string, const Table::State*> chosen;
  for (const Table::State* table : tables) {
    const std::string& name = table->relation.name;
    if (table->is_committed()) continue;
    if (!table->draft)
      throw InvalidInputError(fmt::format("this version of {} belongs to a transaction", name), "commit that");
    Database& own = *table->database;
    if (own.store().address("") != database.store().address("") || own.options().branch != database.options().branch) {
      throw InvalidInputError(fmt::format("the draft of {} was made on another lake or branch", name),
                              "commit it there");
    }
    const Table::State*& other = chosen.emplace(table->relation.table->id, table).first->second;
    const auto [theirs, ours] = std::ranges::mismatch(other->draft->changes, table->draft->changes);
    if (theirs == other->draft->changes.end()) {
      other = table;
    } else if (ours != table->draft->changes.end()) {
      throw InvalidInputError(fmt::format("there are two drafts of {}, and neither goes on from the other", name),
                              "make the second write on the first one's draft");
    }
  }
  const auto values = std::views::values(chosen);
  return {values.begin(), values.end()};
}

}  // namespace

Version commit_drafts(Session& session, const std::vector<const Table::State*>& tables,
                      const std::optional<std::string>& message) {
  const std::vector<const Table::State*> drafts = choose_drafts(session.database(), tables);
  std::vector<std::atomic<bool>*> claimed;
  std::set<std::string> operations;
  try {
    for (const Table::State* table : drafts) {
      if (table->draft->is_committed->exchange(true)) {
        throw ConflictError(fmt::format("this draft of {}, or one with the same first write, is already committed",
                                        table->relation.name),
                            "go on from the table's latest()");
      }
      claimed.push_back(table->draft->is_committed.get());
      operations.insert(table->draft->operation);
    }
    const auto work = [&] {
      for (const Table::State* table : drafts) take_up(session, *table);
    };
    commit(session, {operations.size() == 1 ? *operations.begin() : "edit", work, Replay::never, message});
  } catch (const AmbiguousCommitError&) {
    throw;
  } catch (...) {
    for (std::atomic<bool>* flag : claimed) *flag = false;
    throw;
  }
  return session.base()->version;
}

Table Table::append(ArrowStream data, const PartitionValues& partition_values) const {
  return write(state_, "append", [&](Drafting& draft) {
    ArrowReader rows = draft.read(std::move(data));
    append_rows(draft.session, draft.name, rows, partition_values);
  });
}

Table Table::overwrite(ArrowStream data, const Filter& filter) const {
  return write(state_, "overwrite", [&](Drafting& draft) {
    ArrowReader rows = draft.read(std::move(data));
    overwrite_rows(draft.session, draft.name, rows, filter);
  });
}

Table Table::append_files(const std::vector<std::string>& paths) const {
  return write(state_, "append", [&](Drafting& draft) { lakelet::append_files(draft.session, draft.name, paths); });
}

Table Table::delete_files(const std::vector<std::string>& paths) const {
  return write(state_, "delete", [&](Drafting& draft) { lakelet::delete_files(draft.session, draft.name, paths); });
}

EditResult Table::delete_rows(const Filter& filter) const {
  EditCounts counts;
  Table table = write(state_, "delete", [&](Drafting& draft) {
    counts.deleted = lakelet::delete_rows(draft.session, draft.name, filter);
  });
  return {counts, std::move(table)};
}

EditResult Table::patch_rows(const Filter& filter, const Assignments& set) const {
  EditCounts counts;
  Table table = write(state_, "update", [&](Drafting& draft) {
    counts.updated = lakelet::patch_rows(draft.session, draft.name, filter, set);
  });
  return {counts, std::move(table)};
}

EditResult Table::merge_rows(ArrowStream data, const std::vector<std::string>& on, const MergeOptions& options) const {
  EditCounts counts;
  Table table = write(state_, "merge", [&](Drafting& draft) {
    ArrowReader rows = draft.read(std::move(data));
    counts = lakelet::merge_rows(draft.session, draft.name, rows, on, options);
  });
  return {counts, std::move(table)};
}

Table Table::add_columns(const Assignments& columns) const {
  return write(state_, "alter", [&](Drafting& draft) { lakelet::add_columns(draft.session, draft.name, columns); });
}

Table Table::alter_schema(const std::vector<SchemaChange>& changes) const {
  return write(state_, "alter", [&](Drafting& draft) { lakelet::alter_schema(draft.session, draft.name, changes); });
}

struct Writer::State : OpenWrite<RowWriter> {
  using OpenWrite::OpenWrite;
};

Writer Table::writer() const {
  auto state = with_lakelet_errors([&] { return std::make_shared<Writer::State>(state_); });
  state->call([](Drafting& draft, auto& work) { work.emplace(draft.session, draft.name); });
  return Writer(std::move(state));
}

Writer::Writer(std::shared_ptr<State> state) : state_(std::move(state)) {}

void Writer::append(ArrowStream data) {
  state_->call([&](Drafting& draft, auto& work) {
    ArrowReader rows = draft.read(std::move(data));
    work->append(rows);
  });
}

void Writer::patch(ArrowStream data) {
  state_->call([&](Drafting& draft, auto& work) {
    ArrowReader rows = draft.read(std::move(data));
    work->patch(rows);
  });
}

void Writer::remove(const std::vector<std::uint64_t>& row_ids) {
  state_->call([&](Drafting& /*draft*/, auto& work) { work->erase(row_ids); });
}

Table Writer::finish() { return state_->finish("edit"); }

struct ColumnWriter::State : OpenWrite<ColumnFiller> {
  using OpenWrite::OpenWrite;
};

ColumnWriter Table::column_writer(const std::vector<Column>& columns) const {
  auto state = with_lakelet_errors([&] { return std::make_shared<ColumnWriter::State>(state_); });
  state->call([&](Drafting& draft, auto& work) {
    work.emplace(draft.session, draft.name, parse_columns(draft.session.user_connection().context(), columns));
  });
  return ColumnWriter(std::move(state));
}

ColumnWriter::ColumnWriter(std::shared_ptr<State> state) : state_(std::move(state)) {}

void ColumnWriter::write(ArrowStream data) {
  state_->call([&](Drafting& draft, auto& work) {
    ArrowReader rows = draft.read(std::move(data));
    work->write(rows);
  });
}

Table ColumnWriter::finish() { return state_->finish("alter"); }

}  // namespace lakelet
