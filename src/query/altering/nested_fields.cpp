#include "query/altering/nested_fields.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "columnar/column_matcher.h"
#include "table/blobs.h"

namespace lakelet {
namespace {

using NamePath = std::span<const std::string>;

/// The types one level down, under the names that ALTER TABLE gives them. Empty for a type that it cannot enter.
StructMembers parts_of_type(const LogicalType& type) {
  switch (type.id()) {
    case LogicalTypeId::STRUCT:
      return StructType::GetChildTypes(type);
    case LogicalTypeId::LIST:
      return {{"element", ListType::GetChildType(type)}};
    case LogicalTypeId::MAP:
      return {{"key", duckdb::MapType::KeyType(type)}, {"value", duckdb::MapType::ValueType(type)}};
    default:
      return {};
  }
}

std::optional<idx_t> find_part(const LogicalType& type, const std::string& name) {
  if (type.id() == LogicalTypeId::LIST && StringUtil::CIEquals(name, "list")) return 0;
  const StructMembers parts = parts_of_type(type);
  const auto found =
      std::ranges::find_if(parts, [&](const auto& part) { return StringUtil::CIEquals(part.first, name); });
  return found == parts.end() ? std::nullopt : std::optional<idx_t>(found - parts.begin());
}

/// A blob is known by the names of its members, and its payload would be collected once they were gone.
bool is_blob_struct(const LogicalType& type) {
  const auto holds_blobs = [](const LogicalType& part) {
    return !blob_fields(Schema{Fields{Field{0, "", part}}}).empty();
  };
  return holds_blobs(type) &&
         std::ranges::none_of(parts_of_type(type), holds_blobs, &StructMembers::value_type::second);
}

/// A struct within a column, and what is to become of its members.
class StructEdit {
 public:
  /// `path` starts with the column's name. If `may_be_missing`, a path that leads nowhere is no error.
  StructEdit(SchemaEditor& editor, NamePath path, bool may_be_missing = false)
      : editor_(editor), path_(fmt::format("{}", fmt::join(path, "."))) {
    if (may_be_missing && editor.schema().find(path[0]) == nullptr) return;
    column_ = editor.schema().named(path[0], editor.table_name());
    type_ = column_.type;
    for (const std::string& name : path.subspan(1)) {
      const std::optional<idx_t> part = find_part(type_, name);
      if (!part && may_be_missing && type_.IsNested()) return;
      if (!part) throw_missing(path.first(steps_.size() + 1), name);
      steps_.push_back(*part);
      type_ = parts_of_type(type_)[*part].second;
    }
    if (type_.id() != LogicalTypeId::STRUCT || is_blob_struct(type_)) {
      throw InvalidInputError(
          fmt::format("{} of {} is {}, and only the fields of a plain STRUCT can be altered", path_,
                      editor.table_name(), type_.id() == LogicalTypeId::STRUCT ? "a blob" : type_.ToString()),
          "reach a struct in a list as in c.element.field, and in a map as in c.value.field");
    }
    for (const auto& [name, type] : parts_of_type(type_)) members_.push_back({name, type, members_.size()});
  }

  bool has(const std::string& name) const { return !members_.empty() && find_part(type_, name); }

  void add(const std::string& name, const duckdb::Value& value) {
    check_free(name);
    members_.push_back({name, value.type(), std::nullopt});
    new_value_ = value;
  }

  void drop(const std::string& name) {
    members_.erase(member(name));
    if (!members_.empty()) return;
    throw InvalidInputError(fmt::format("{} is the last field of {} in {}", name, path_, editor_.table_name()),
                            "drop the struct instead");
  }

  void rename(const std::string& name, const std::string& new_name) {
    const auto renamed = member(name);
    check_free(new_name);
    renamed->name = new_name;
  }

  void write() {
    editor_.rewrite(column_.name, new_type(column_.type, 0),
                    [&](Vector& old, Vector& out, idx_t rows) { convert(old, out, rows, 0); });
  }

 private:
  struct Member {
    std::string name;
    LogicalType type;
    /// Its place in the old struct. Unset for the new member.
    std::optional<idx_t> source;
  };

  [[noreturn]] void throw_missing(NamePath parent, const std::string& name) const {
    throw InvalidInputError(
        fmt::format("{} of {} has no field named {}", fmt::join(parent, "."), editor_.table_name(), name),
        fmt::format("it is {}; the items of a list are called element, and those of a map key and value",
                    type_.ToString()));
  }

  std::vector<Member>::iterator member(const std::string& name) {
    const std::optional<idx_t> place = find_part(type_, name);
    if (!place) throw_missing({&path_, 1}, name);
    return members_.begin() + static_cast<std::ptrdiff_t>(*place);
  }

  void check_free(const std::string& name) const {
    if (!has(name)) return;
    throw InvalidInputError(fmt::format("{} of {} already has a field named {}", path_, editor_.table_name(), name),
                            "choose another name");
  }

  LogicalType new_type(const LogicalType& old, std::size_t depth) const {
    StructMembers parts;
    if (depth == steps_.size()) {
      for (const Member& kept : members_) parts.emplace_back(kept.name, kept.type);
    } else {
      parts = parts_of_type(old);
      parts[steps_[depth]].second = new_type(parts[steps_[depth]].second, depth + 1);
    }
    if (old.id() == LogicalTypeId::LIST) return LogicalType::LIST(parts[0].second);
    if (old.id() == LogicalTypeId::MAP) return LogicalType::MAP(parts[0].second, parts[1].second);
    return LogicalType::STRUCT(std::move(parts));
  }

  /// `out` is flat and has room for the rows.
  void convert(Vector& old, Vector& out, idx_t rows, std::size_t depth) const {
    old.Flatten(rows);
    if (old.GetType().id() == LogicalTypeId::STRUCT) return convert_members(old, out, rows, depth);
    const idx_t items = ListVector::GetListSize(old);
    ListVector::Reserve(out, items);
    ListVector::SetListSize(out, items);
    std::copy_n(ListVector::GetData(old), rows, ListVector::GetData(out));
    FlatVector::Validity(out).Copy(FlatVector::Validity(old), rows);
    if (old.GetType().id() == LogicalTypeId::LIST) {
      return convert(ListVector::GetEntry(old), ListVector::GetEntry(out), items, depth + 1);
    }
    // A map is a list of structs, each with a key and a value.
    convert(ListVector::GetEntry(old), ListVector::GetEntry(out), items, depth);
    // Keys that have lost a field may be equal now.
    if (steps_[depth] == 0) duckdb::MapVector::MapConversionVerify(out, rows);
  }

  void convert_members(Vector& old, Vector& out, idx_t rows, std::size_t depth) const {
    const auto& from = StructVector::GetEntries(old);
    const auto& to = StructVector::GetEntries(out);
    for (idx_t i = 0; i < to.size(); ++i) {
      if (depth < steps_.size() && i == steps_[depth]) {
        convert(*from[i], *to[i], rows, depth + 1);
      } else if (const std::optional<idx_t> source = depth < steps_.size() ? i : members_[i].source) {
        duckdb::VectorOperations::Copy(*from[*source], *to[i], rows, 0, 0);
      } else {
        Vector filled(new_value_);
        filled.Flatten(rows);
        duckdb::VectorOperations::Copy(filled, *to[i], rows, 0, 0);
      }
    }
    for (idx_t row = 0; row < rows; ++row) {
      if (FlatVector::IsNull(old, row)) FlatVector::SetNull(out, row, true);
    }
  }

  SchemaEditor& editor_;
  std::string path_;
  Field column_;
  /// The way from the column to the struct, by positions in `parts_of_type`.
  std::vector<idx_t> steps_;
  LogicalType type_;
  std::vector<Member> members_;
  duckdb::Value new_value_;
};

NamePath without_last(const duckdb::vector<std::string>& path) { return NamePath(path).first(path.size() - 1); }

}  // namespace

void add_nested_field(SchemaEditor& editor, ClientContext& context, const duckdb::AddFieldInfo& statement) {
  StructEdit edit(editor, statement.column_path);
  const duckdb::ColumnDefinition& added = statement.new_field;
  if (statement.if_field_not_exists && edit.has(added.Name())) return;
  const Field field{0, added.Name(), added.Type(), true,
                    added.HasDefaultValue() ? added.DefaultValue().ToString() : ""};
  const ExpressionPtr value = bind_default(context, field);
  if (!value->IsFoldable()) {
    throw InvalidInputError(
        fmt::format("the default {} of the field {} is not a constant", field.default_sql, field.name),
        "add the field without it, and then fill it with UPDATE");
  }
  edit.add(field.name, duckdb::ExpressionExecutor::EvaluateScalar(context, *value));
  edit.write();
}

void drop_nested_field(SchemaEditor& editor, const duckdb::RemoveFieldInfo& statement) {
  StructEdit edit(editor, without_last(statement.column_path), statement.if_column_exists);
  if (statement.if_column_exists && !edit.has(statement.column_path.back())) return;
  edit.drop(statement.column_path.back());
  edit.write();
}

void rename_nested_field(SchemaEditor& editor, const duckdb::RenameFieldInfo& statement) {
  StructEdit edit(editor, without_last(statement.column_path));
  edit.rename(statement.column_path.back(), statement.new_name);
  edit.write();
}

}  // namespace lakelet
