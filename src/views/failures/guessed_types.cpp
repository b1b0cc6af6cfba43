#include "views/failures/guessed_types.h"

#include <duckdb/common/type_visitor.hpp>

#include "views/failures/lineage.h"

namespace lakelet {
namespace {

using LakeColumn = std::pair<std::string, std::string>;

constexpr const char* guesses_key = "guesses";

/// Follows columns upstream, and binds each view on the way once.
class GuessFinder {
 public:
  explicit GuessFinder(Session& session) : session_(session) {}

  /// With `needs_same_type`, a guess counts only while its type lasts, which a cast ends.
  std::set<std::string> find(const std::set<LakeColumn>& columns, bool needs_same_type) {
    std::set<std::string> hints;
    std::set<LakeColumn> seen = columns;
    for (std::vector<LakeColumn> open(columns.begin(), columns.end()); !open.empty();) {
      const LakeColumn column = std::move(open.back());
      open.pop_back();
      const Relation* relation = session_.snapshot().find(column.first);
      if (relation != nullptr && relation->source) {
        const TypeGuesses guesses = guesses_of(*relation->source);
        const auto found = guesses.find(StringUtil::Lower(column.second));
        if (found != guesses.end()) hints.insert(found->second);
      }
      if (relation == nullptr || !relation->view) continue;
      for (const LakeColumn& input : inputs_of(*relation)[column.second]) {
        if ((!needs_same_type || type_of(input) == type_of(column)) && seen.insert(input).second) open.push_back(input);
      }
    }
    return hints;
  }

  LogicalType type_of(const LakeColumn& column) const {
    const Relation* relation = session_.snapshot().find(column.first);
    const Field* field = relation != nullptr ? relation->table->schema->find(column.second) : nullptr;
    return field != nullptr ? field->type : LogicalType::SQLNULL;
  }

 private:
  using ColumnInputs = std::map<std::string, std::set<LakeColumn>>;

  ColumnInputs& inputs_of(const Relation& view) {
    const auto [entry, is_new] = inputs_.try_emplace(view.name);
    if (!is_new) return entry->second;
    session_.workspace().cancellation.check();
    BoundQuery query = bind_query(session_.connection(), {view.view->definition->settings.query});
    RowTracer tracer;
    tracer.trace(query);
    const Terms columns = current_columns(*query.plan);
    for (std::size_t i = 0; i < query.columns.size(); ++i) {
      entry->second[query.columns[i].name] = tracer.lineage_of({columns[i]}).columns;
    }
    return entry->second;
  }

  Session& session_;
  std::map<std::string, ColumnInputs> inputs_;
};

bool has_any_guess(const Snapshot& snapshot) {
  return std::ranges::any_of(snapshot.relations, [](const auto& entry) {
    return entry.second.source && entry.second.source->settings.contains(guesses_key);
  });
}

/// Binds the query as if those columns had the type of NULL, which suits any function. Returns the error, or "".
std::string bind_without_types(Session& session, const ViewSpecification& view, const std::set<LakeColumn>& untyped) {
  std::map<std::string, Relation> altered;
  for (const auto& [name, column] : untyped) {
    Relation& relation = altered.try_emplace(name, session.snapshot().at(name)).first->second;
    auto table = std::make_shared<TableVersion>(*relation.table);
    auto schema = std::make_shared<Schema>(*table->schema);
    LogicalType& type = std::ranges::find(schema->fields, column, &Field::name)->type;
    type = duckdb::TypeVisitor::VisitReplace(
        type, [](const LogicalType& part) -> LogicalType { return part.IsNested() ? part : LogicalType::SQLNULL; });
    table->schema = std::move(schema);
    relation.table = std::move(table);
  }
  const LookupScope lookups(session.connection(), {.version_to_read = [&](const Relation& relation) {
                              const auto found = altered.find(relation.name);
                              return found == altered.end() ? &relation : &found->second;
                            }});
  try {
    bind_query(session.connection(), view.sql());
    return "";
  } catch (const LakeletError& error) {
    session.workspace().cancellation.check();
    return error.what();
  }
}

}  // namespace

TypeGuesses guesses_of(const Source& source) {
  return source.settings.contains(guesses_key) ? source.settings.at(guesses_key).get<TypeGuesses>() : TypeGuesses();
}

void record_guesses(const TypeGuesses& guesses, Source& source) {
  if (!guesses.empty()) source.settings[guesses_key] = guesses;
}

std::set<std::string> guesses_behind(Session& session, const std::set<LakeColumn>& columns) {
  return has_any_guess(session.snapshot()) ? GuessFinder(session).find(columns, false) : std::set<std::string>();
}

// A query that does not bind has no plan to follow. So the guessed columns lose their types, and get them back one at
// a time, to see which of them make a difference.
std::set<std::string> guesses_against_binding(Session& session, const ViewSpecification& view) {
  if (!has_any_guess(session.snapshot())) return {};
  const LookupScope lookups(session.connection());
  const std::string first_error = bind_without_types(session, view, {});
  GuessFinder finder(session);
  std::set<LakeColumn> guessed;
  for (const std::string& name : std::set(lookups.requested_names())) {
    const Relation* relation = session.snapshot().find(name);
    for (const Field& field : relation != nullptr ? relation->table->schema->fields : Fields()) {
      if (!finder.find({{relation->name, field.name}}, true).empty()) guessed.emplace(relation->name, field.name);
    }
  }
  const std::string other_error = bind_without_types(session, view, guessed);
  if (first_error.empty() || other_error == first_error) return {};
  std::set<LakeColumn> blamed;
  for (const LakeColumn& column : guessed) {
    // The type of NULL may itself be what is refused now, and then only an error that names the type counts.
    if (!other_error.empty() && first_error.find(finder.type_of(column).ToString()) == std::string::npos) continue;
    std::set<LakeColumn> others = guessed;
    others.erase(column);
    if (bind_without_types(session, view, others) != other_error) blamed.insert(column);
  }
  return finder.find(blamed, true);
}

}  // namespace lakelet
