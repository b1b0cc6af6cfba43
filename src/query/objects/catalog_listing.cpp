#include "query/objects/catalog_listing.h"

#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>

#include "catalog/objects/comments.h"
#include "query/catalog/index_entry.h"
#include "query/catalog/lake_table.h"
#include "query/objects/object_definitions.h"
#include "query/objects/object_entries.h"
#include "query/objects/object_parsing.h"

namespace lakelet {
namespace {

/// Listing a view binds it, and that notes names in scopes which are meant for one thread.
struct ListingTurn final : duckdb::CatalogEntry {
  ListingTurn() : CatalogEntry(duckdb::CatalogType::INVALID, "", 0) {}

  static std::unique_lock<std::recursive_mutex> take(Connection& connection) {
    return std::unique_lock(
        connection.entry<ListingTurn>("listing", [] { return std::make_unique<ListingTurn>(); }).mutex);
  }

  std::recursive_mutex mutex;
};

/// A view of either kind, which is only described. A plain view is not even parsed unless its columns are asked for.
class ListedView final : public duckdb::ViewCatalogEntry {
 public:
  ListedView(Connection& connection, duckdb::SchemaCatalogEntry& parent, duckdb::CreateViewInfo& info,
             std::function<Fields()> find_columns)
      : ViewCatalogEntry(parent.ParentCatalog(), parent, info),
        connection_(connection),
        find_columns_(std::move(find_columns)) {}

  duckdb::shared_ptr<duckdb::ViewColumnInfo> GetColumnInfo() const override {
    const auto turn = ListingTurn::take(connection_);
    if (columns_) return columns_;
    columns_ = duckdb::make_shared_ptr<duckdb::ViewColumnInfo>();
    for (const Field& field : find_columns_()) {
      columns_->names.push_back(field.name);
      columns_->types.push_back(field.type);
    }
    return columns_;
  }
  void BindView(ClientContext& /*context*/, duckdb::BindViewAction /*action*/) override {}
  std::string ToSQL() const override { return sql; }

 private:
  Connection& connection_;
  std::function<Fields()> find_columns_;
  mutable duckdb::shared_ptr<duckdb::ViewColumnInfo> columns_;
};

std::string written_name(const std::string& name) { return duckdb::KeywordHelper::WriteOptionallyQuoted(name); }

struct ViewListing {
  std::string name;
  bool is_materialized = false;
  const std::string& query;
  std::vector<std::string> column_names{};
  std::function<Fields()> find_columns{};
  const ViewSettings* settings = nullptr;
};

void tag_settings(const ViewSettings& settings, duckdb::CreateViewInfo& info) {
  info.tags["refresh"] = to_string(settings.refresh);
  if (settings.shard_by) {
    info.tags["shard_by"] = fmt::to_string(fmt::join(settings.shard_by->key, ", "));
    info.tags["shards"] = std::to_string(settings.shard_by->shards);
  }
  if (settings.arrives_within) {
    info.tags["arrives_within"] = settings.arrives_within->column;
    info.tags["arrives_within_delay"] =
        duckdb::Value::INTERVAL(0, 0, settings.arrives_within->delay.count()).ToString();
  }
}

duckdb::CatalogEntry& listed_view(Connection& connection, duckdb::SchemaCatalogEntry& schema, ViewListing view) {
  const Snapshot& snapshot = connection.session().snapshot();
  return connection.entry<ListedView>("listed " + view.name, [&] {
    duckdb::CreateViewInfo info(schema, QualifiedName::parse(view.name).table);
    std::ranges::transform(view.column_names, view.column_names.begin(), written_name);
    const bool may_end_in_comment = view.query.find("--", view.query.rfind('\n') + 1) != std::string::npos;
    info.sql =
        fmt::format("CREATE {}VIEW {}{}{} AS {}{};", view.is_materialized ? "MATERIALIZED " : "",
                    schema.name == default_schema ? "" : written_name(schema.name) + ".", written_name(info.view_name),
                    view.column_names.empty() ? "" : fmt::format(" ({})", fmt::join(view.column_names, ", ")),
                    view.query, may_end_in_comment ? "\n" : "");
    info.tags["kind"] = view.is_materialized ? "materialized view" : "view";
    if (view.settings != nullptr) tag_settings(*view.settings, info);
    for (const ObjectPtr& comment : comments_of(snapshot, relation_key(view.name))) {
      const std::optional<std::string> column = subject_of_comment(comment->key()).column;
      (column ? info.column_comments_map[*column] : info.comment) = comment->sql;
    }
    return std::make_unique<ListedView>(connection, schema, info, std::move(view.find_columns));
  });
}

duckdb::CatalogEntry& listed_relation(Connection& connection, duckdb::SchemaCatalogEntry& schema,
                                      const Relation& relation) {
  if (relation.view) {
    const ViewSettings& settings = relation.view->definition->settings;
    const auto find_columns = [table = relation.table] { return table->schema->visible_fields(); };
    return listed_view(connection, schema, {relation.name, true, settings.query, {}, find_columns, &settings});
  }
  LakeTable& table = table_entry(connection, schema, relation, false);
  if (!table.tags.empty()) return table;
  table.tags["kind"] = relation.kind();
  for (const ObjectPtr& comment : comments_of(connection.session().snapshot(), relation_key(relation.name)))
    table.set_comment(subject_of_comment(comment->key()).column, comment->sql);
  return table;
}

duckdb::CatalogEntry& listed_object(Connection& connection, duckdb::SchemaCatalogEntry& schema,
                                    const ObjectPtr& object) {
  Session& session = connection.session();
  if (object->kind != ObjectKind::plain_view) {
    duckdb::CatalogEntry& entry = object_entry(connection, schema, object);
    if (const auto text = find_comment(session.snapshot(), {object->key()}); text && entry.comment.IsNull())
      entry.comment = *text;
    return entry;
  }
  const auto find_columns = [&session, object] {
    try {
      return plain_view_columns(session, *object);
    } catch (const CancelledError&) {
      throw;
    } catch (const LakeletError&) {
      return Fields();  // A view of a file that is gone must not keep the others from being listed.
    }
  };
  return listed_view(connection, schema, {object->name, false, object->sql, object->column_names, find_columns});
}

}  // namespace

void list_entries(Connection& connection, duckdb::SchemaCatalogEntry& schema, duckdb::CatalogType type,
                  const std::function<void(duckdb::CatalogEntry&)>& visit) {
  const std::optional<ObjectKind> kind = object_kind_of(type);
  if (!kind && type != duckdb::CatalogType::INDEX_ENTRY) return;
  const auto turn = ListingTurn::take(connection);
  const Snapshot& snapshot = connection.session().snapshot();
  if (!kind) {
    for (const NamedIndex& index : named_indexes(snapshot, schema.name)) visit(index_entry(connection, schema, index));
    return;
  }
  const auto is_here = [&](const std::string& name) {
    return StringUtil::CIEquals(QualifiedName::parse(name).schema, schema.name);
  };
  for (const auto& [name, relation] : snapshot.relations) {
    if (kind == ObjectKind::plain_view && relation.check() == nullptr && is_here(name))
      visit(listed_relation(connection, schema, relation));
  }
  for (const auto& [key, object] : snapshot.records.objects) {
    if (object->kind == kind && is_here(object->name)) visit(listed_object(connection, schema, object));
  }
}

void adapt_information_schema(duckdb::DatabaseInstance& instance) {
  duckdb::Connection connection(instance);
  ClientContext& context = *connection.context;
  context.RunFunctionInTransaction([&] {
    auto& tables =
        duckdb::Catalog::GetEntry<duckdb::ViewCatalogEntry>(context, SYSTEM_CATALOG, "information_schema", "tables");
    tables.sql = StringUtil::Replace(
        tables.sql, "'VIEW' table_type",
        "CASE WHEN tags['kind'] = 'materialized view' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END table_type");
    tables.query = parse_view_query(tables.sql);
  });
}

const char* const show_all_tables = R"(
  SELECT r.database_name AS database, r.schema_name AS schema, r.name,
         list(c.column_name ORDER BY c.column_index) FILTER (c.column_index IS NOT NULL) AS column_names,
         list(c.data_type ORDER BY c.column_index) FILTER (c.column_index IS NOT NULL) AS column_types,
         r.temporary, r.kind, r.comment
  FROM (SELECT database_name, schema_name, table_name AS name, table_oid AS oid, temporary, comment,
               coalesce(tags['kind'], 'table') AS kind FROM system.duckdb_tables() WHERE NOT internal
        UNION ALL
        SELECT database_name, schema_name, view_name, view_oid, temporary, comment, coalesce(tags['kind'], 'view')
        FROM system.duckdb_views() WHERE NOT internal) r
  LEFT JOIN system.duckdb_columns() c ON c.table_oid = r.oid
  GROUP BY ALL ORDER BY 1, 2, 3)";

}  // namespace lakelet
