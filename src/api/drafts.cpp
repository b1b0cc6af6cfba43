// A Table's writes, which give drafts, and their commit. A draft is a transaction on one table that has been put aside.
// Each further write resumes it in a session of its own.
#include <ranges>

#include "api/calls.h"
#include "api/open_lake.h"
#include "base/scope_exit.h"
#include "columnar/arrow/arrow_reader.h"
#include "commands/catching_up.h"
#include "commands/commit.h"
#include "editing/edits_by_id.h"
#include "editing/file_edits.h"
#include "editing/row_edits.h"
#include "editing/row_merge.h"
#include "query/row_expressions.h"

namespace lakelet {
namespace {

void resume_draft(Session& session, const Table::State& table) {
  const std::string& name = table.relation.name;
  table.reading<ConflictError>(
      [&] { session.writable_transaction().adopt(name, *table.draft->base->at(name).table, table.draft->changes); });
  session.workspace().staging.add_payload_bytes(table.draft->payload_bytes);
}

/// One write to a table or a draft, in a session that holds the draft's earlier writes.
class DraftWrite {
 public:
  explicit DraftWrite(std::shared_ptr<const Table::State> table)
      : name(table->relation.name),
        session_(table->database, table->draft ? table->draft->base : table->snapshot),
        from_(std::move(table)) {
    if (from_->draft) {
      resume_draft(session_, *from_);
    } else if (!from_->is_committed()) {
      throw InvalidInputError(fmt::format("this version of {} belongs to a transaction", name),
                              "write through that transaction");
    }
  }

  Session& session() { return session_; }
  ClientContext& context() { return session_.user_connection().context(); }

  /// Returns the new draft, or the table that it started from if the write changed nothing.
  Table finish(const std::string& operation) {
    const RelationWrites& drafts = session_.transaction().writes().relations;
    DraftChain chain = from_->draft.value_or(DraftChain{from_->snapshot});
    if (drafts.empty() || drafts.at(name).changes.size() == chain.changes.size()) return Table(from_);
    catch_up_views(session_);
    chain.changes = drafts.at(name).changes;
    chain.operation = chain.operation.empty() || chain.operation == operation ? operation : "edit";
    chain.payload_bytes = session_.workspace().staging.payload_bytes();
    return make_table(from_->database, std::make_shared<const Snapshot>(session_.snapshot()), name, std::move(chain));
  }

  const std::string name;

 private:
  Session session_;
  std::shared_ptr<const Table::State> from_;
};

EditResult write_draft(const std::shared_ptr<const Table::State>& table, const char* operation,
                       std::optional<ArrowStream> data, const std::function<void(EditCall&)>& work) {
  return run_call(*table->database, [&] {
    DraftWrite draft(table);
    EditCall edit{draft.session(), draft.name};
    table->reading<ConflictError>([&] {
      std::optional<ArrowReader> rows;
      if (data) edit.rows = &rows.emplace(draft.context(), std::move(*data));
      work(edit);
    });
    return EditResult{edit.counts, draft.finish(operation)};
  });
}

/// A write that takes several calls. `Work` has `finish` and `is_broken`.
template <class Work>
struct OpenWrite : DraftWrite {
  template <class Start>
  OpenWrite(const std::shared_ptr<const Table::State>& table, Start start) : DraftWrite(table), work(start(*this)) {}

  Work& intact_work() {
    if (!work.is_broken()) return work;
    throw InvalidInputError("an earlier call of this writer failed half way", "start another; nothing was published");
  }

  Work work;
};

template <class Work>
class WriterState : public CallSequence<OpenWrite<Work>> {
 public:
  /// `start` makes the `Work` for a DraftWrite.
  template <class Start>
  WriterState(const std::shared_ptr<const Table::State>& table, Start start)
      : CallSequence<OpenWrite<Work>>(
            run_call(*table->database, [&] { return std::make_unique<OpenWrite<Work>>(table, start); }),
            "this writer has finished", "start another from the draft that it gave") {}

  void feed(void (Work::*take)(RowSource&), ArrowStream data) {
    this->call([&](OpenWrite<Work>& open) {
      Work& work = open.intact_work();
      ArrowReader rows(open.context(), std::move(data));
      (work.*take)(rows);
    });
  }

  Table finish(const char* operation) {
    return this->call([&](OpenWrite<Work>& open) {
      Work& work = open.intact_work();
      const ScopeExit ending([this] { this->end(); });
      work.finish();
      return open.finish(operation);
    });
  }
};

/// Returns one draft for each table: where one goes on from another, the later. A table that is no draft, as a write
/// without effect returns it, is left out.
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
      for (const Table::State* table : drafts) resume_draft(session, *table);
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

}  // namespace

Version Lake::commit(const std::vector<Table>& drafts, const std::optional<std::string>& message) {
  std::vector<const Table::State*> states;
  for (const Table& draft : drafts) states.push_back(draft.state_.get());
  return state_->call([&](Session& session) { return commit_drafts(session, states, message); });
}

Table Table::append(ArrowStream data, const PartitionValues& partition_values) const {
  const auto work = [&](EditCall& edit) { append_rows(edit.session, edit.name, *edit.rows, partition_values); };
  return write_draft(state_, "append", std::move(data), work).table;
}

Table Table::overwrite(ArrowStream data, const Filter& filter) const {
  const auto work = [&](EditCall& edit) { overwrite_rows(edit.session, edit.name, *edit.rows, filter); };
  return write_draft(state_, "overwrite", std::move(data), work).table;
}

Table Table::append_files(const std::vector<std::string>& paths) const {
  const auto work = [&](EditCall& edit) { lakelet::append_files(edit.session, edit.name, paths); };
  return write_draft(state_, "append", std::nullopt, work).table;
}

Table Table::delete_files(const std::vector<std::string>& paths) const {
  const auto work = [&](EditCall& edit) { lakelet::delete_files(edit.session, edit.name, paths); };
  return write_draft(state_, "delete", std::nullopt, work).table;
}

EditResult Table::delete_rows(const Filter& filter) const {
  return write_draft(state_, "delete", std::nullopt, [&](EditCall& edit) {
    edit.counts.deleted = lakelet::delete_rows(edit.session, edit.name, filter);
  });
}

EditResult Table::patch_rows(const Filter& filter, const Assignments& set) const {
  return write_draft(state_, "update", std::nullopt, [&](EditCall& edit) {
    edit.counts.updated = lakelet::patch_rows(edit.session, edit.name, filter, set);
  });
}

EditResult Table::merge_rows(ArrowStream data, const std::vector<std::string>& on, const MergeOptions& options) const {
  return write_draft(state_, "merge", std::move(data), [&](EditCall& edit) {
    edit.counts = lakelet::merge_rows(edit.session, edit.name, *edit.rows, on, options);
  });
}

Table Table::add_columns(const Assignments& columns) const {
  const auto work = [&](EditCall& edit) { lakelet::add_columns(edit.session, edit.name, columns); };
  return write_draft(state_, "alter", std::nullopt, work).table;
}

Table Table::alter_schema(const std::vector<SchemaChange>& changes) const {
  const auto work = [&](EditCall& edit) { lakelet::alter_schema(edit.session, edit.name, changes); };
  return write_draft(state_, "alter", std::nullopt, work).table;
}

struct Writer::State : WriterState<RowWriter> {
  using WriterState::WriterState;
};

Writer Table::writer() const {
  const auto start = [](DraftWrite& draft) { return RowWriter(draft.session(), draft.name); };
  return Writer(std::make_shared<Writer::State>(state_, start));
}

Writer::Writer(std::shared_ptr<State> state) : state_(std::move(state)) {}

void Writer::append(ArrowStream data) { state_->feed(&RowWriter::append, std::move(data)); }

void Writer::patch(ArrowStream data) { state_->feed(&RowWriter::patch, std::move(data)); }

void Writer::remove(const std::vector<std::uint64_t>& row_ids) {
  state_->call([&](OpenWrite<RowWriter>& open) { open.intact_work().erase(row_ids); });
}

Table Writer::finish() { return state_->finish("edit"); }

struct ColumnWriter::State : WriterState<ColumnFiller> {
  using WriterState::WriterState;
};

ColumnWriter Table::column_writer(const std::vector<Column>& columns) const {
  const auto start = [&](DraftWrite& draft) {
    return ColumnFiller(draft.session(), draft.name, parse_columns(draft.context(), columns));
  };
  return ColumnWriter(std::make_shared<ColumnWriter::State>(state_, start));
}

ColumnWriter::ColumnWriter(std::shared_ptr<State> state) : state_(std::move(state)) {}

void ColumnWriter::write(ArrowStream data) { state_->feed(&ColumnFiller::write, std::move(data)); }

Table ColumnWriter::finish() { return state_->finish("alter"); }

}  // namespace lakelet
