// Reads JSON objects as rows. Objects within them become STRUCTs and arrays lists, or stay JSON.
#include "connectors/files/cell_writer.h"
#include "connectors/files/format_reader.h"
#include "connectors/files/json_records.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

using namespace duckdb_yyjson;  // NOLINT(google-build-using-namespace): a C library's names, each with its prefix.

constexpr std::size_t most_columns = 10'000;
constexpr std::size_t most_members = 200;
constexpr unsigned most_depth = 32;

/// For anything but an object or an array.
ByteView text_of(JsonValue* value) {
  if (yyjson_is_bool(value)) return yyjson_get_bool(value) ? "true" : "false";
  return {unsafe_yyjson_get_str(value), unsafe_yyjson_get_len(value)};
}

std::string json_of(JsonValue* value) {
  std::size_t size_bytes = 0;
  const std::unique_ptr<char, decltype(&std::free)> text(yyjson_val_write(value, 0, &size_bytes), std::free);
  if (!text) throw std::bad_alloc();
  return {text.get(), size_bytes};
}

template <class Visit>
void for_each_member(JsonValue* object, Visit visit) {
  yyjson_obj_iter at = yyjson_obj_iter_with(object);
  while (JsonValue* key = yyjson_obj_iter_next(&at)) visit(text_of(key), yyjson_obj_iter_get_val(key));
}

/// The position of that name among `count`, or `count`. Rows mostly list their keys in one order, so the search starts
/// at `expected`.
template <class NameAt>
std::size_t find_name(ByteView name, std::size_t expected, std::size_t count, NameAt name_at) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t at = expected + i < count ? expected + i : expected + i - count;
    if (same_name(name_at(at), name)) return at;
  }
  return count;
}

class JsonReader final : public FormatReader {
 public:
  JsonReader(const ReadingContext& context, const SourceFile& file)
      : context_(context),
        file_(file),
        records_(file, context.settings, context.workspace.cancellation),
        writer_(context.workspace.context, context.spelling) {}

  Shape survey(Notices& notices) override {
    Shape row;
    while (JsonValue* object = records_.next()) survey_members(object, row, 0);
    records_.describe(notices);
    return row;
  }

  void read(const Fields& columns, const RowVisitor& visit) override {
    duckdb::child_list_t<LogicalType> members;
    for (const Field& column : columns) members.emplace_back(column.name, column.type);
    RowBatch batch(columns, visit);
    while (JsonValue* object = records_.next()) {
      write_members(object, members, [&](std::size_t i) -> Vector& { return batch.column(i); }, batch.row());
      batch.end_row(records_.line());
    }
    batch.flush();
  }

 private:
  [[noreturn]] void fail(const std::string& problem, const std::string& hint) const {
    throw InvalidInputError(file_.place(records_.line()) + ": " + problem, hint);
  }

  bool is_null(JsonValue* value) const {
    return value == nullptr || yyjson_is_null(value) ||
           (!yyjson_is_ctn(value) && context_.spelling.is_null(text_of(value)));
  }

  void survey_members(JsonValue* object, Shape& shape, unsigned depth) {
    std::size_t at = 0;
    for_each_member(object, [&](ByteView name, JsonValue* value) {
      at = find_name(name, at, shape.members.size(), [&](std::size_t i) { return ByteView(shape.members[i].name); });
      if (at == shape.members.size()) {
        if (depth == 0 && at == most_columns) {
          throw LimitError(file_.place(records_.line()) + ": the rows have over 10,000 different keys",
                           "each key is a column, so write one object for each row");
        }
        shape.is_irregular = shape.is_irregular || (depth != 0 && (at == most_members || name.empty()));
        if (shape.is_irregular) return;
        shape.members.push_back({std::string(name)});
      }
      survey_value(value, shape.members[at++], depth + 1);
    });
  }

  void survey_value(JsonValue* value, Shape& shape, unsigned depth) {
    if (is_null(value)) return;
    if (!yyjson_is_ctn(value)) {
      const ByteView text = text_of(value);
      const Look look = yyjson_is_str(value) ? context_.spelling.look_of_string(text) : context_.spelling.look_of(text);
      shape.see(look, text, file_, records_.line());
    } else if (depth > most_depth) {
      shape.is_irregular = true;
    } else if (yyjson_is_obj(value)) {
      shape.see(Look::object, "{...}", file_, records_.line());
      survey_members(value, shape, depth);
    } else {
      shape.see(Look::list, "[...]", file_, records_.line());
      shape.items.resize(1);
      yyjson_arr_iter at = yyjson_arr_iter_with(value);
      while (JsonValue* item = yyjson_arr_iter_next(&at)) survey_value(item, shape.items[0], depth + 1);
    }
  }

  template <class ColumnAt>
  void write_members(JsonValue* object, const duckdb::child_list_t<LogicalType>& members, ColumnAt column_at,
                     idx_t row) {
    std::vector<JsonValue*> values(members.size());
    std::size_t at = 0;
    for_each_member(object, [&](ByteView name, JsonValue* value) {
      at = find_name(name, at, members.size(), [&](std::size_t i) { return ByteView(members[i].first); });
      if (at == members.size()) {
        fail(fmt::format("the type of column {} has no field {}", fmt::join(path_, "."), name),
             "add it to that type: " + context_.settings.advice({{"types"}}));
      }
      if (values[at] != nullptr) {
        fail(fmt::format("an object has the key {:?} twice", name), "remove or rename one; letter case does not count");
      }
      values[at++] = value;
    });
    for (std::size_t i = 0; i < members.size(); ++i) {
      path_.emplace_back(members[i].first);
      write_value(values[i], column_at(i), row);
      path_.pop_back();
    }
  }

  void write_value(JsonValue* value, Vector& column, idx_t row) {
    const LogicalType& type = column.GetType();
    if (is_null(value)) {
      duckdb::FlatVector::SetNull(column, row, true);
    } else if (type.id() == LogicalTypeId::STRUCT && yyjson_is_obj(value)) {
      auto& children = duckdb::StructVector::GetEntries(column);
      const auto child_at = [&](std::size_t i) -> Vector& { return *children[i]; };
      write_members(value, duckdb::StructType::GetChildTypes(type), child_at, row);
    } else if (type.id() == LogicalTypeId::LIST && yyjson_is_arr(value)) {
      write_list(value, column, row);
    } else if (yyjson_is_ctn(value) || type.IsJSONType()) {
      write_json(json_of(value), column, row);
    } else if (!writer_.write(text_of(value), {}, column, row)) {
      refuse(text_of(value), type);
    }
  }

  void write_list(JsonValue* array, Vector& column, idx_t row) {
    using duckdb::ListVector;
    const duckdb::list_entry_t entry(ListVector::GetListSize(column), yyjson_arr_size(array));
    ListVector::GetData(column)[row] = entry;
    ListVector::Reserve(column, entry.offset + entry.length);
    ListVector::SetListSize(column, entry.offset + entry.length);
    yyjson_arr_iter at = yyjson_arr_iter_with(array);
    for (idx_t i = entry.offset; JsonValue* item = yyjson_arr_iter_next(&at); ++i) {
      write_value(item, ListVector::GetEntry(column), i);
    }
  }

  /// As text, or by DuckDB's cast to a type that the user chose, such as a MAP.
  void write_json(const std::string& json, Vector& column, idx_t row) const {
    duckdb::Value value(json);
    value.Reinterpret(LogicalType::JSON());
    if (column.GetType().id() == LogicalTypeId::VARCHAR) {
      value.Reinterpret(column.GetType());
    } else if (!value.TryCastAs(context_.workspace.context, column.GetType())) {
      refuse(json, column.GetType());
    }
    column.SetValue(row, value);
  }

  [[noreturn]] void refuse(ByteView text, const LogicalType& type) const {
    throw_misfit(context_.settings, file_.place(records_.line()), text, fmt::format("{}", fmt::join(path_, ".")), type);
  }

  const ReadingContext& context_;
  const SourceFile& file_;
  JsonRecords records_;
  CellWriter writer_;
  /// The column and fields that lead to the value being written.
  std::vector<ByteView> path_;
};

}  // namespace

std::unique_ptr<FormatReader> open_json_reader(const ReadingContext& context, const SourceFile& file) {
  return std::make_unique<JsonReader>(context, file);
}

}  // namespace lakelet
