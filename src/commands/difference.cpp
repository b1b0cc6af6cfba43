#include "commands/difference.h"

#include "catalog/history.h"
#include "catalog/objects/comments.h"
#include "catalog/sql_object.h"
#include "columnar/casts/widening.h"
#include "columnar/row_collector.h"
#include "columnar/type_json.h"
#include "query/results/rows.h"
#include "table/net_rows.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// One side of a comparison: a table, a query that has been started, or nothing.
struct ComparedSide {
  Fields columns{};
  TablePtr table{};
  Connection* query = nullptr;

  static ComparedSide of(const TablePtr& table) { return {table->schema->visible_fields(), table}; }

  const Field* find(const std::string& name) const {
    const auto is_it = [&](const Field& field) { return StringUtil::CIEquals(field.name, name); };
    const auto found = std::ranges::find_if(columns, is_it);
    return found == columns.end() ? nullptr : &*found;
  }
};

class RowComparison {
 public:
  /// Pairs the columns by name, and notes in `summary` those that differ.
  RowComparison(Session& session, ComparedSide here, ComparedSide there, Difference& summary)
      : session_(session), here_(std::move(here)), there_(std::move(there)), summary_(summary) {
    if (here_.columns.empty()) here_.columns = there_.columns;
    if (there_.columns.empty()) there_.columns = here_.columns;
    for (const Field& field : there_.columns) {
      if (here_.find(field.name) == nullptr) summary.columns_only_there.push_back(field.name);
    }
    for (const Field& field : here_.columns) {
      const Field* other = there_.find(field.name);
      if (other == nullptr) {
        summary.columns_only_here.push_back(field.name);
        continue;
      }
      Field& common = common_.emplace_back(Field{field.id, field.name, field.type});
      if (same_type(field.type, other->type)) continue;
      summary.retyped_columns.push_back(field.name);
      common.type = wider_type(field.type, other->type).value_or(LogicalType::VARCHAR);
    }
  }

  const Fields& common_columns() const { return common_; }

  /// Counts the differing rows in the summary. `visit` gets each once, encoded, with how many more of it are here.
  void run(const std::function<void(ByteView, Weight)>& visit = {}) {
    NetRows net(session_.workspace(), common_);
    const std::optional<RowIdSet> candidates = rows_that_may_differ();
    if (candidates && candidates->empty()) return;
    add(here_, candidates, 1, net);
    add(there_, candidates, -1, net);
    net.drain([&](ByteView /*key*/, ByteView row, Weight weight) {
      (weight > 0 ? summary_.only_here : summary_.only_there) += static_cast<std::uint64_t>(std::abs(weight));
      if (visit) visit(row, weight);
    });
  }

 private:
  Fields fields_of(const ComparedSide& side) const {
    Fields fields;
    for (const Field& column : common_) fields.push_back(*side.find(column.name));
    return fields;
  }

  /// Returns nothing if any row may.
  std::optional<RowIdSet> rows_that_may_differ() const {
    const FieldIds fields = ids_of(fields_of(here_));
    if (!here_.table || !there_.table || fields != ids_of(fields_of(there_))) return std::nullopt;
    if (here_.table->id == there_.table->id && here_.table->changed == there_.table->changed) return RowIdSet();
    // A shared value that is cast from two types, as to text, need not come out the same.
    for (const std::string& name : summary_.retyped_columns) {
      const LogicalType& own = here_.find(name)->type;
      const LogicalType& other = there_.find(name)->type;
      if (!widening_keeps_bytes(own, other) && !widening_keeps_bytes(other, own)) return std::nullopt;
    }
    Workspace& workspace = session_.workspace();
    RowIdSet stored = touched_rows(workspace, {{}, [&] { return there_.table; }, here_.table, false}, fields);
    // Compaction moves rows that have not changed. History tells those apart, but each commit of it costs a read.
    const auto [earlier, later] =
        std::minmax(here_.table, there_.table, [](const auto& a, const auto& b) { return a->changed < b->changed; });
    if (stored.size() < workspace.tuning.packed_rows || earlier->id != later->id || later->changed == pending_version)
      return stored;
    auto found = table_history(session_.database().log(), earlier->changed, later);
    auto* history = std::get_if<TableHistory>(&found);
    if (history == nullptr) return stored;
    history->earlier = [table = earlier] { return table; };
    return stored & touched_rows(workspace, *history, fields);
  }

  void add(const ComparedSide& side, const std::optional<RowIdSet>& only, Weight weight, NetRows& net) const {
    const Fields fields = fields_of(side);
    const std::vector<idx_t> places = positions_of(ids_of(fields), side.table ? fields : side.columns);
    const auto add_chunk = [&](DataChunk& rows) {
      DataChunk converted;
      for (std::size_t i = 0; i < common_.size(); ++i) {
        Vector& values = rows.data[places[i]];
        if (same_type(fields[i].type, common_[i].type)) {
          converted.data.emplace_back(values, 0, rows.size());
        } else {
          duckdb::VectorOperations::Cast(session_.connection().context(), values,
                                         converted.data.emplace_back(common_[i].type, rows.size()), rows.size());
        }
      }
      converted.SetCardinality(rows.size());
      net.add(converted, weight);
    };
    if (side.table)
      scan_table(session_.workspace(), *side.table, {.fields = fields, .only = only ? &*only : nullptr}, add_chunk);
    while (DataChunk* rows = side.query != nullptr ? side.query->fetch() : nullptr) add_chunk(*rows);
  }

  Session& session_;
  ComparedSide here_;
  ComparedSide there_;
  Difference& summary_;
  Fields common_;
};

/// A source also remembers where its project and its lake were, which no user has set.
Json settings_of_user(const Source& source) {
  Json settings = source.settings;
  settings.erase("project");
  settings.erase("lake");
  return settings;
}

bool has_other_constraints(const Schema& a, const Schema& b) {
  const auto differs = [&](const Field& field) {
    const Field* other = b.find(field.name);
    return other != nullptr && (other->nullable != field.nullable || other->default_sql != field.default_sql);
  };
  const auto is_same_index = [&](const IndexDefinition& x, const IndexDefinition& y) {
    return x.name == y.name && x.is_unique == y.is_unique && names_of(a, x.fields) == names_of(b, y.fields);
  };
  return std::ranges::any_of(a.fields, differs) || !std::ranges::equal(a.indexes, b.indexes, is_same_index) ||
         names_of(a, a.pk) != names_of(b, b.pk) ||
         names_of(a, a.layout.partition_by) != names_of(b, b.layout.partition_by) ||
         names_of(a, a.layout.cluster_by) != names_of(b, b.layout.cluster_by) ||
         !std::ranges::equal(a.checks, b.checks, {}, &CheckConstraint::sql, &CheckConstraint::sql);
}

bool has_other_definition(const Relation& a, const Relation& b) {
  if (std::string_view(a.kind()) != b.kind()) return true;
  if (a.source) return a.source->kind != b.source->kind || settings_of_user(*a.source) != settings_of_user(*b.source);
  if (!a.view) return has_other_constraints(*a.table->schema, *b.table->schema);
  ViewSettings settings = a.view->definition->settings;
  settings.from_project = b.view->definition->settings.from_project;
  return settings != b.view->definition->settings;
}

DifferenceStatus status_of_sides(bool is_here, bool is_there) {
  if (is_here && is_there) return DifferenceStatus::changed;
  return is_here ? DifferenceStatus::added : DifferenceStatus::gone;
}

const Relation* find_visible(const Snapshot& snapshot, const std::string& name) {
  const Relation* relation = snapshot.find(name);
  return relation != nullptr && relation->check() == nullptr ? relation : nullptr;
}

std::optional<Difference> compare_relations(Session& session, const Relation* here, const Relation* there) {
  const Relation& either = here != nullptr ? *here : *there;
  Difference summary{either.name, either.kind(), status_of_sides(here != nullptr, there != nullptr)};
  if (here != nullptr && there != nullptr) {
    summary.definition_changed = has_other_definition(*here, *there);
    RowComparison comparison(session, ComparedSide::of(here->table), ComparedSide::of(there->table), summary);
    if (!comparison.common_columns().empty()) {
      session.database().report_progress("comparing " + either.name);
      comparison.run();
      const bool differs = summary.definition_changed || summary.only_here + summary.only_there != 0 ||
                           !summary.columns_only_here.empty() || !summary.columns_only_there.empty() ||
                           !summary.retyped_columns.empty();
      return differs ? std::optional(summary) : std::nullopt;
    }
  }
  summary.only_here = here != nullptr ? here->table->row_count : 0;
  summary.only_there = there != nullptr ? there->table->row_count : 0;
  return summary;
}

/// The kind of an object is the start of its key, as in "table macro recent".
std::string kind_of_object(const SqlObject& object) {
  const std::string key = object.key();
  return object.kind == ObjectKind::plain_view ? "plain view" : key.substr(0, key.size() - object.name.size() - 1);
}

template <class Map>
NameSet names_in_either(const Map& a, const Map& b) {
  NameSet names;
  for (const Map* side : {&a, &b}) {
    for (const auto& [name, value] : *side) names.insert(name);
  }
  return names;
}

/// What one snapshot has under a name.
struct NamedRows {
  NamedRows(Session& session, const std::string& name)
      : relation(find_visible(session.snapshot(), name)),
        plain_view(find_object(session.snapshot(), ObjectKind::plain_view, name)) {
    if (relation != nullptr) side = ComparedSide::of(relation->table);
    if (!plain_view) return;
    side.query = &session.connection();
    side.columns = side.query->start({"FROM " + QualifiedName::parse(name).sql(), "view " + name});
    FieldId id = 0;
    for (Field& column : side.columns) column.id = ++id;
  }

  bool exists() const { return relation != nullptr || plain_view; }

  const Relation* relation;
  ObjectPtr plain_view;
  ComparedSide side;
};

Difference describe_named(const NamedRows& here, const NamedRows& there) {
  const NamedRows& either = here.exists() ? here : there;
  Difference summary{either.plain_view ? either.plain_view->name : either.relation->name,
                     either.plain_view ? kind_of_object(*either.plain_view) : either.relation->kind(),
                     status_of_sides(here.exists(), there.exists())};
  if (here.relation != nullptr && there.relation != nullptr) {
    summary.definition_changed = has_other_definition(*here.relation, *there.relation);
  } else if (here.exists() && there.exists()) {
    summary.definition_changed = !here.plain_view || !there.plain_view || here.plain_view->sql != there.plain_view->sql;
  }
  return summary;
}

Field side_field(const Fields& columns) {
  Field side{0, "_side", LogicalType::VARCHAR, false};
  const auto is_taken = [&](const Field& field) { return StringUtil::CIEquals(field.name, side.name); };
  while (std::ranges::any_of(columns, is_taken)) side.name.insert(0, "_");
  return side;
}

Bytes encoded_word(std::string_view word) {
  ByteBuffer bytes;
  bytes.append_byte(value_tag::string);
  bytes.append(word);
  bytes.append_byte(value_tag::end);
  return Bytes(bytes.view());
}

}  // namespace

std::string to_string(DifferenceStatus status) {
  constexpr std::array words{"new", "gone", "changed"};
  return words.at(static_cast<std::size_t>(status));
}

std::vector<Difference> list_differences(Session& session, const Snapshot& there) {
  const Snapshot& here = session.snapshot();
  std::vector<Difference> differences;
  for (const std::string& name : names_in_either(here.relations, there.relations)) {
    const Relation* own = find_visible(here, name);
    const Relation* other = find_visible(there, name);
    if (own == nullptr && other == nullptr) continue;
    if (std::optional<Difference> found = compare_relations(session, own, other))
      differences.push_back(std::move(*found));
  }
  for (const std::string& key : names_in_either(here.records.objects, there.records.objects)) {
    const ObjectPtr own = find_record(here.records.objects, key);
    const ObjectPtr other = find_record(there.records.objects, key);
    if (own && other && own->has_text_of(*other)) continue;
    const SqlObject& either = own ? *own : *other;
    const bool is_comment = either.kind == ObjectKind::comment;
    differences.push_back({.name = is_comment ? subject_of_comment(key).name() : either.name,
                           .kind = is_comment ? "comment" : kind_of_object(either),
                           .status = status_of_sides(own != nullptr, other != nullptr),
                           .definition_changed = own && other});
  }
  return differences;
}

DifferingRows find_differing_rows(Session& session, const SnapshotPtr& there, const std::string& name) {
  Session other_session(session.shared_database(), there);
  const NamedRows own(session, name);
  const NamedRows other(other_session, name);
  if (!own.exists() && !other.exists()) {
    throw NotFoundError(fmt::format("there is no table or view named {}, here or at version {}", name, there->version),
                        "check the name; without one, diff lists all that differ");
  }
  Difference summary = describe_named(own, other);
  RowComparison comparison(session, own.side, other.side, summary);
  Fields fields = comparison.common_columns();
  if (fields.empty()) {
    throw InvalidInputError(fmt::format("{} has no column in common with its version {}", name, there->version),
                            "query each side by itself");
  }
  fields.push_back(side_field(fields));
  RowCollector rows(session.connection().context(), fields);
  comparison.run([&, sides = std::array{encoded_word("there"), encoded_word("here")}](ByteView row, Weight weight) {
    for (Weight copy = 0; copy < std::abs(weight); ++copy) rows.add(row, sides.at(weight > 0 ? 1 : 0));
  });
  return {std::move(summary), make_result(session.shared_database(), rows.finish())};
}

bool have_same_rows(Session& session, const TablePtr& here, const TablePtr& there) {
  if (here->row_count != there->row_count) return false;
  Difference summary;
  RowComparison(session, ComparedSide::of(here), ComparedSide::of(there), summary).run();
  return summary.only_here == 0;
}

}  // namespace lakelet
