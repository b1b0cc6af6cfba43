// Reads JSON objects as rows. Objects within them become STRUCTs and arrays lists, or stay JSON.
#include <duckdb/common/types/value_map.hpp>

#include "columnar/partial_rows.h"
#include "formats/format_reader.h"
#include "formats/json/json_records.h"
#include "formats/json/json_survey.h"
#include "formats/values/cell_writer.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;

std::string json_of(JsonValue* value) {
  std::size_t size_bytes = 0;
  const std::unique_ptr<char, decltype(&std::free)> text(yyjson_val_write(value, 0, &size_bytes), std::free);
  if (!text) throw std::bad_alloc();
  return {text.get(), size_bytes};
}

/// Gives a row of a list or a map that length, and returns the position of its first item.
idx_t start_list(Vector& column, idx_t row, idx_t length) {
  const idx_t offset = ListVector::GetListSize(column);
  ListVector::GetData(column)[row] = {offset, length};
  ListVector::Reserve(column, offset + length);
  ListVector::SetListSize(column, offset + length);
  return offset;
}

class JsonReader final : public FormatReader {
 public:
  JsonReader(const ReadingContext& context, const SourceFile& file)
      : context_(context), file_(file), writer_(context.workspace.context, context.spelling) {}

  Shape survey(Notices& notices) override { return survey_json(context_, file_, notices); }

  void read(const Fields& columns, const RowVisitor& visit) override {
    if (Notices ignored; !context_.json_layouts.contains(file_.name)) survey(ignored);
    const JsonLayout& layout = context_.json_layouts.at(file_.name);
    records_.emplace(file_, context_.settings, context_.workspace.cancellation);
    const Absences absences(columns);
    StructMembers members;
    std::vector<std::optional<std::size_t>> may_lack;
    for (const Field& column : std::span(columns).first(absences.position().value_or(columns.size()))) {
      if (absences.covers(column.name)) {
        may_lack.push_back(is_given_by_folder(column.name) ? std::nullopt : std::optional(members.size()));
      }
      members.emplace_back(column.name, column.type);
    }
    RowBatch batch(columns, visit);
    while (JsonValue* object = records_->next()) {
      const std::vector<MemberValue> values = match_keys(object, members, layout);
      write_members(values, members, [&](std::size_t i) -> Vector& { return batch.column(i); }, batch.row());
      for (std::size_t i = 0; i < may_lack.size(); ++i) {
        Vector& flags = *StructVector::GetEntries(batch.column(members.size()))[i];
        const std::optional<std::size_t> member = may_lack[i];
        FlatVector::GetData<bool>(flags)[batch.row()] = member && values[*member].value == nullptr;
      }
      batch.end_row(records_->line());
    }
    batch.flush();
  }

 private:
  /// An object's value for one member, and that value's layout. Both are null if the object lacks the key.
  struct MemberValue {
    JsonValue* value = nullptr;
    const JsonLayout* layout = nullptr;
  };

  bool is_given_by_folder(const std::string& column) const {
    return std::ranges::any_of(file_.partitions | std::views::keys, [&](const std::string& name) {
      return same_name(name, column) && !context_.own_partition_columns[file_.name].contains(name);
    });
  }

  [[noreturn]] void fail(const std::string& problem, const std::string& hint) const {
    throw InvalidInputError(file_.place(records_->line()) + ": " + problem, hint);
  }
  [[noreturn]] void refuse_repeated(ByteView key) const {
    fail(fmt::format("an object has the key {} twice", describe_cell(key)), "remove or rename one");
  }

  std::vector<MemberValue> match_keys(JsonValue* object, const StructMembers& members, const JsonLayout& layout) const {
    std::vector<MemberValue> values(members.size());
    std::size_t at = 0;
    for_each_member(object, [&](ByteView key, JsonValue* value) {
      const ByteView name = layout.name_of(key);
      at = find_member(at, members.size(), [&](std::size_t i) { return same_name(members[i].first, name); });
      if (at == members.size()) {
        if (path_.empty()) throw_file_changed(file_);
        fail(fmt::format("the type of column {} has no field {}", fmt::join(path_, "."), name),
             "add it to that type: " + context_.settings.advice({{"types"}}));
      }
      if (values[at].value != nullptr) refuse_repeated(key);
      values[at++] = {value, &layout.member(name)};
    });
    return values;
  }

  template <class ColumnAt>
  void write_members(const std::vector<MemberValue>& values, const StructMembers& members, ColumnAt column_at,
                     idx_t row) {
    for (std::size_t i = 0; i < members.size(); ++i) {
      if (values[i].value == nullptr) {
        FlatVector::SetNull(column_at(i), row, true);
        continue;
      }
      path_.emplace_back(members[i].first);
      write_value(values[i].value, *values[i].layout, column_at(i), row);
      path_.pop_back();
    }
  }

  void write_value(JsonValue* value, const JsonLayout& layout, Vector& column, idx_t row) {
    const LogicalType& type = column.GetType();
    if (is_null(context_.spelling, value)) {
      FlatVector::SetNull(column, row, true);
    } else if (type.IsJSONType() || (type.id() == Id::VARCHAR && yyjson_is_ctn(value))) {
      FlatVector::GetData<string_t>(column)[row] = duckdb::StringVector::AddStringOrBlob(column, json_of(value));
    } else if (!yyjson_is_ctn(value)) {
      write_text(text_of(value), layout, column, row);
    } else if (type.id() == Id::STRUCT && yyjson_is_obj(value)) {
      const StructMembers& members = StructType::GetChildTypes(type);
      auto& children = StructVector::GetEntries(column);
      write_members(
          match_keys(value, members, layout), members, [&](std::size_t i) -> Vector& { return *children[i]; }, row);
    } else if (type.id() == Id::MAP && yyjson_is_obj(value)) {
      write_map(value, layout, column, row);
    } else if (type.id() == Id::LIST && yyjson_is_arr(value)) {
      const idx_t first = start_list(column, row, yyjson_arr_size(value));
      write_items(value, layout, ListVector::GetEntry(column), first);
    } else if (type.id() == Id::ARRAY && yyjson_is_arr(value) &&
               yyjson_arr_size(value) == duckdb::ArrayType::GetSize(type)) {
      write_items(value, layout, duckdb::ArrayVector::GetEntry(column), row * yyjson_arr_size(value));
    } else if (const std::string json = json_of(value); !writer_.write_json(json, column, row)) {
      refuse(json, layout, type);
    }
  }

  void write_text(ByteView text, const JsonLayout& layout, Vector& column, idx_t row) const {
    if (!writer_.write(text, {.day_order = layout.day_order}, column, row)) refuse(text, layout, column.GetType());
  }

  void write_items(JsonValue* array, const JsonLayout& layout, Vector& items, idx_t at) {
    for_each_item(array, [&](JsonValue* item) { write_value(item, layout, items, at++); });
  }

  void write_map(JsonValue* object, const JsonLayout& layout, Vector& column, idx_t row) {
    idx_t at = start_list(column, row, yyjson_obj_size(object));
    Vector& keys = duckdb::MapVector::GetKeys(column);
    duckdb::value_set_t seen;
    for_each_member(object, [&](ByteView key, JsonValue* value) {
      write_text(key, {}, keys, at);
      if (FlatVector::IsNull(keys, at)) refuse(key, {}, keys.GetType());
      if (!seen.insert(keys.GetValue(at)).second) refuse_repeated(key);
      write_value(value, layout.member(layout.name_of(key)), duckdb::MapVector::GetValues(column), at++);
    });
  }

  [[noreturn]] void refuse(ByteView text, const JsonLayout& layout, const LogicalType& type) const {
    throw_type_mismatch(context_.settings, file_.place(records_->line()), text,
                        fmt::format("{}", fmt::join(path_, ".")), type, {.day_order = layout.day_order});
  }

  const ReadingContext& context_;
  const SourceFile& file_;
  std::optional<JsonRecords> records_;
  CellWriter writer_;
  /// The column and fields that lead to the value being written.
  std::vector<ByteView> path_;
};

}  // namespace

std::unique_ptr<FormatReader> open_json_reader(const ReadingContext& context, const SourceFile& file) {
  return std::make_unique<JsonReader>(context, file);
}

}  // namespace lakelet
