#include "query/objects/object_entries.h"

#include <duckdb/catalog/catalog_entry/scalar_macro_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/table_macro_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/type_catalog_entry.hpp>
#include <duckdb/catalog/catalog_entry/view_catalog_entry.hpp>
#include <duckdb/parser/parsed_data/create_type_info.hpp>
#include <duckdb/parser/parsed_data/create_view_info.hpp>
#include <duckdb/planner/binder.hpp>

#include "catalog/objects/dependencies.h"
#include "catalog/objects/sql_names.h"
#include "query/objects/object_parsing.h"
#include "query/session.h"

namespace lakelet {
namespace {

using duckdb::CatalogEntry;
using duckdb::CatalogType;
using duckdb::SchemaCatalogEntry;

/// An entry that keeps its object alive, so that no other can come to have the address in its key.
template <class Entry>
struct ObjectEntry final : Entry {
  template <class Info>
  ObjectEntry(SchemaCatalogEntry& parent, Info& info, ObjectPtr stored)
      : Entry(parent.ParentCatalog(), parent, info), object(std::move(stored)) {}

  ObjectPtr object;
};

/// Keeps a snapshot for as long as the entries that name its version.
struct PastObjects final : CatalogEntry {
  PastObjects() : CatalogEntry(CatalogType::INVALID, "", 0) {}

  SnapshotPtr snapshot;
};

PastObjects& past_objects(Connection& connection, const std::string& version) {
  return connection.entry<PastObjects>("past " + version, [] { return std::make_unique<PastObjects>(); });
}

/// What the names in an object must mean.
struct NameScope {
  /// Null for the session's own snapshot.
  SnapshotPtr past{};
  /// In the past, the schema of the view in which the object is written out.
  std::string schema{};
  /// The keys of its names, without their schemas, under which the connection has something of its own.
  ObjectKeys shadowed{};

  void replace(SqlName& name) const {
    const std::optional<std::string> key = name.key();
    if (!key) return;
    if (past && name.kind != ObjectKind::plain_view) {
      const std::string found = keys_tried(*past, *key, name.is_qualified(), schema).back();
      if (has_key(*past, found)) {
        // What stands before the name of a macro is its first argument, unless it is the macro's schema.
        if (name.is_qualified() && StringUtil::CIEquals(found, *key)) name.catalog = name.schema = "";
        name.name = fmt::format("{}.{}.{}", past->version, schema, found);
        return;
      }
    }
    if (shadowed.contains(object_key(name.kind, name.name))) name.name += '.';
  }
};

/// A TEMP macro may also hide a built-in function, which the name of its catalog finds again.
void keep_built_in(Connection& connection, const NameScope& scope, SqlName& name) {
  if (name.kind != ObjectKind::plain_view && scope.shadowed.contains(object_key(name.kind, name.name)) &&
      is_in_catalog(connection, SYSTEM_CATALOG, name.kind, name.name)) {
    if (name.schema.empty() || StringUtil::CIEquals(name.schema, default_schema)) name.schema = SYSTEM_CATALOG;
    return;
  }
  scope.replace(name);
}

std::unique_ptr<CatalogEntry> make_entry(SchemaCatalogEntry& schema, const ObjectPtr& object, NameWalker names) {
  const std::string name = QualifiedName::parse(object->name).table;
  if (object->kind == ObjectKind::type) {
    duckdb::CreateTypeInfo info(name, object->type);
    return std::make_unique<ObjectEntry<duckdb::TypeCatalogEntry>>(schema, info, object);
  }
  if (object->kind == ObjectKind::plain_view) {
    duckdb::CreateViewInfo info(schema, name);
    info.query = parse_view_query(object->sql);
    info.aliases = {object->column_names.begin(), object->column_names.end()};
    names.walk(*info.query->node);
    return std::make_unique<ObjectEntry<duckdb::ViewCatalogEntry>>(schema, info, object);
  }
  const auto info = parse_stored_macro(*object);
  for (const auto& overload : info->macros) names.walk(*overload);
  if (object->kind == ObjectKind::macro)
    return std::make_unique<ObjectEntry<duckdb::ScalarMacroCatalogEntry>>(schema, *info, object);
  return std::make_unique<ObjectEntry<duckdb::TableMacroCatalogEntry>>(schema, *info, object);
}

/// The types of a macro's parameters are bound once for each entry, so its key and its uses must cover them.
std::string note_types(Connection& connection, const SqlObject& macro) {
  std::string meanings;
  for (const ObjectKeys* keys : {&macro.named.qualified, &macro.named.unqualified}) {
    for (const std::string& key : *keys) {
      const ObjectPtr type = find_record(connection.session().snapshot().records.objects, key);
      if (!type || type->kind != ObjectKind::type) continue;
      connection.lookups().note_use(type->key(), type->meaning);
      meanings += fmt::format(" {}", type->meaning);
    }
  }
  return meanings;
}

CatalogEntry& scoped_entry(Connection& connection, SchemaCatalogEntry& schema, const ObjectPtr& object,
                           NameScope scope) {
  for (const ObjectKeys* keys : {&object->named.qualified, &object->named.unqualified}) {
    for (const std::string& key : *keys) {
      const auto [kind, name] = split_key(key);
      const std::string own_name = name.substr(name.find('.') + 1);
      if (is_shadowed(connection, kind, own_name)) scope.shadowed.insert(object_key(kind, own_name));
    }
  }
  const bool is_macro = object->kind == ObjectKind::macro || object->kind == ObjectKind::table_macro;
  const std::string key =
      fmt::format("object {} {} {} {}{}", fmt::ptr(object.get()), scope.past ? scope.past->version : 0, scope.schema,
                  fmt::join(scope.shadowed, "."), is_macro && !scope.past ? note_types(connection, *object) : "");
  auto& entry = connection.entry<CatalogEntry>(key, [&] {
    const auto replace = [&](SqlName& name) { keep_built_in(connection, scope, name); };
    return make_entry(schema, object, NameWalker(replace, NameWalker::Mode::inline_elsewhere));
  });
  if (!is_macro) return entry;
  // Binding looks up other entries, which cannot be done while one is being made.
  for (const auto& overload : entry.Cast<duckdb::MacroCatalogEntry>().macros) {
    for (LogicalType& type : overload->types) {
      if (type.id() == LogicalTypeId::UNBOUND)
        duckdb::Binder::CreateBinder(connection.context())->BindLogicalType(type);
    }
  }
  return entry;
}

}  // namespace

std::optional<ObjectKind> object_kind_of(CatalogType type) {
  switch (type) {
    case CatalogType::TABLE_ENTRY:
    case CatalogType::VIEW_ENTRY:
      return ObjectKind::plain_view;
    case CatalogType::SCALAR_FUNCTION_ENTRY:
    case CatalogType::MACRO_ENTRY:
      return ObjectKind::macro;
    case CatalogType::TABLE_FUNCTION_ENTRY:
    case CatalogType::TABLE_MACRO_ENTRY:
      return ObjectKind::table_macro;
    case CatalogType::TYPE_ENTRY:
      return ObjectKind::type;
    default:
      return std::nullopt;
  }
}

bool is_in_catalog(Connection& connection, const char* catalog, ObjectKind kind, const std::string& name) {
  constexpr std::array types{CatalogType::TABLE_ENTRY, CatalogType::SCALAR_FUNCTION_ENTRY,
                             CatalogType::TABLE_FUNCTION_ENTRY, CatalogType::TYPE_ENTRY};
  ClientContext& context = connection.context();
  duckdb::Catalog& holder = duckdb::Catalog::GetCatalog(context, catalog);
  const duckdb::EntryLookupInfo lookup(types.at(static_cast<std::size_t>(kind)), name);
  const auto has_it = [&](const char* schema) {
    return holder.GetSchema(context, schema).LookupEntry(holder.GetCatalogTransaction(context), lookup) != nullptr;
  };
  return has_it(default_schema) || (holder.IsSystemCatalog() && has_it("pg_catalog"));
}

bool is_shadowed(Connection& connection, ObjectKind kind, const std::string& name) {
  if (connection.scope() == Connection::Scope::lake) return false;
  if (kind == ObjectKind::plain_view && connection.lookups().find_private_table(name) != nullptr) return true;
  return is_in_catalog(connection, TEMP_CATALOG, kind, name);
}

CatalogEntry* look_up_object(Connection& connection, SchemaCatalogEntry& schema, ObjectKind kind,
                             const std::string& name) {
  const Snapshot& snapshot = connection.session().snapshot();
  const std::string key = object_key(kind, QualifiedName{schema.name, name}.text());
  connection.lookups().note_object_request(key);
  if (snapshot.records.objects.empty()) return nullptr;
  if (const ObjectPtr object = find_record(snapshot.records.objects, key)) {
    connection.lookups().note_use(object->key(), object->meaning);
    return &object_entry(connection, schema, object);
  }
  // The binder goes on to main, but would not if this schema had the name.
  if (schema.name != default_schema && has_key(snapshot, object_key(kind, name))) connection.lookups().note_use(key, 0);
  return nullptr;
}

CatalogEntry* look_up_past_object(Connection& connection, SchemaCatalogEntry& schema, const std::string& name) {
  const std::size_t first = name.find('.');
  const std::size_t second = name.find('.', first + 1);
  if (second == std::string::npos || schema.name != default_schema) return nullptr;
  const SnapshotPtr past = past_objects(connection, name.substr(0, first)).snapshot;
  const ObjectPtr object = past ? find_record(past->records.objects, name.substr(second + 1)) : nullptr;
  if (!object || object->kind == ObjectKind::plain_view || object->kind == ObjectKind::comment) return nullptr;
  return &scoped_entry(connection, schema, object, {past, name.substr(first + 1, second - first - 1)});
}

CatalogEntry& object_entry(Connection& connection, SchemaCatalogEntry& schema, const ObjectPtr& object) {
  return scoped_entry(connection, schema, object, {});
}

CatalogEntry& past_view_entry(Connection& connection, SchemaCatalogEntry& schema, const ObjectPtr& view,
                              const SnapshotPtr& past) {
  past_objects(connection, std::to_string(past->version)).snapshot = past;
  return scoped_entry(connection, schema, view, {past, view->named.schema});
}

}  // namespace lakelet
