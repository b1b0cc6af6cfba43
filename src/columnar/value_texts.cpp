#include "columnar/value_texts.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <yyjson.hpp>

#include "columnar/nested_vectors.h"

namespace lakelet {
namespace {

using namespace duckdb_yyjson;  // NOLINT(google-build-using-namespace): a C library's names, each with its prefix.
using Id = LogicalTypeId;

ValueTexts cast_to_text(ClientContext& context, Vector& values, idx_t rows, const LogicalType& text_type) {
  ValueTexts texts(rows);
  if (rows == 0) return texts;
  Vector cast(text_type, rows);
  duckdb::VectorOperations::Cast(context, values, cast, rows);
  const auto* spelled = flat_values<string_t>(cast, rows);
  for (idx_t row = 0; row < rows; ++row) {
    if (!FlatVector::IsNull(cast, row)) texts[row] = spelled[row].GetString();
  }
  return texts;
}

std::string json_string(ByteView text) { return Json(text).dump(-1, ' ', false, Json::error_handler_t::replace); }

/// Turns a number as SQL spells it, which may be "-nan", "inf" or ".5", into JSON.
std::string json_number(ByteView text) {
  const std::string sign = text.starts_with('-') ? "-" : "";
  const ByteView size = text.substr(sign.size());
  if (size.starts_with('n') || size.starts_with('N')) return R"("NaN")";
  if (size.starts_with('i') || size.starts_with('I')) return json_string(sign + "Infinity");
  return size.starts_with('.') ? fmt::format("{}0{}", sign, size) : std::string(text);
}

/// DuckDB's type JSON also takes NaN, the infinities and a comma before a closing bracket.
std::string strict_json(ByteView text) {
  constexpr yyjson_read_flag flags =
      YYJSON_READ_NUMBER_AS_RAW | YYJSON_READ_ALLOW_INF_AND_NAN | YYJSON_READ_ALLOW_TRAILING_COMMAS;
  const std::unique_ptr<yyjson_doc, decltype(&yyjson_doc_free)> document(yyjson_read(text.begin(), text.size(), flags),
                                                                         yyjson_doc_free);
  // A column of that type may have come from a file or from Arrow, whose text nobody has parsed.
  if (!document) return json_string(text);
  // A document's values lie one after another, whatever their depth.
  for (yyjson_val& value : std::span(yyjson_doc_get_root(document.get()), yyjson_doc_get_val_count(document.get()))) {
    if (!yyjson_is_raw(&value)) continue;
    const std::string number = json_number({yyjson_get_raw(&value), yyjson_get_len(&value)});
    for (const ByteView word : {R"("NaN")", R"("Infinity")", R"("-Infinity")"}) {
      if (number == word) yyjson_set_raw(&value, word.begin(), word.size());
    }
  }
  std::size_t size_bytes = 0;
  const std::unique_ptr<char, decltype(&std::free)> written(yyjson_write(document.get(), 0, &size_bytes), std::free);
  if (!written) throw std::bad_alloc();
  return {written.get(), size_bytes};
}

ValueTexts spell_scalars(ClientContext& context, Vector& values, idx_t rows) {
  const LogicalType& type = values.GetType();
  const bool is_json = type.IsJSONType() || type.id() == Id::VARIANT;
  const bool is_bare = type.IsNumeric() || type.id() == Id::BIGNUM || type.id() == Id::BOOLEAN;
  const auto spell = is_json ? strict_json : is_bare ? json_number : json_string;
  ValueTexts texts = cast_to_text(context, values, rows, is_json ? LogicalType::JSON() : LogicalType::VARCHAR);
  for (idx_t row = 0; row < rows; ++row) {
    // A NULL VARIANT casts to the JSON text null.
    if (FlatVector::IsNull(values, row)) texts[row].reset();
    if (texts[row]) texts[row] = spell(*texts[row]);
  }
  return texts;
}

/// Puts together the JSON of a nested vector's rows from that of its parts.
class NestedJson {
 public:
  NestedJson(ClientContext& context, Vector& values, idx_t rows) : values_(values), type_(values.GetType()) {
    const VectorParts parts = parts_of(values, rows);
    if (type_.id() == Id::MAP) {
      parts.vectors[0]->Flatten(parts.size);
      keys_ = spell_as_sql(context, duckdb::MapVector::GetKeys(values), parts.size);
      parts_.push_back(spell_as_json(context, duckdb::MapVector::GetValues(values), parts.size));
      return;
    }
    for (Vector* part : parts.vectors) parts_.push_back(spell_as_json(context, *part, parts.size));
    if (type_.InternalType() != PhysicalType::STRUCT) return;
    for (const auto& [name, type] : StructType::GetChildTypes(type_)) keys_.emplace_back(name);
  }

  std::string spell(idx_t row) const {
    const bool is_object =
        type_.id() == Id::STRUCT ? !StructType::IsUnnamed(type_) : type_.id() == Id::MAP || type_.id() == Id::UNION;
    std::string text;
    const auto add = [&](idx_t key, const std::optional<std::string>& value) {
      if (!text.empty()) text += ',';
      if (is_object) text += json_string(keys_[key].value_or("")) + ':';
      text += value.value_or("null");
    };
    if (type_.id() == Id::UNION) {
      const idx_t member = 1 + FlatVector::GetData<duckdb::union_tag_t>(duckdb::UnionVector::GetTags(values_))[row];
      add(member, parts_[member][row]);
    } else if (type_.id() == Id::STRUCT) {
      for (idx_t member = 0; member < parts_.size(); ++member) add(member, parts_[member][row]);
    } else {
      const duckdb::list_entry_t range = range_in_parts(values_, row);
      for (idx_t item = range.offset; item < range.offset + range.length; ++item) add(item, parts_[0][item]);
    }
    return is_object ? '{' + text + '}' : '[' + text + ']';
  }

 private:
  Vector& values_;
  const LogicalType& type_;
  /// A struct's or a union's names, or the keys of all of a vector's maps.
  ValueTexts keys_;
  std::vector<ValueTexts> parts_;
};

}  // namespace

ValueTexts spell_as_sql(ClientContext& context, Vector& values, idx_t rows) {
  return cast_to_text(context, values, rows, LogicalType::VARCHAR);
}

ValueTexts spell_as_json(ClientContext& context, Vector& values, idx_t rows) {
  if (rows == 0) return {};
  values.Flatten(rows);
  if (!values.GetType().IsNested() || values.GetType().id() == Id::VARIANT) return spell_scalars(context, values, rows);
  const NestedJson nested(context, values, rows);
  ValueTexts texts(rows);
  for (idx_t row = 0; row < rows; ++row) {
    if (!FlatVector::IsNull(values, row)) texts[row] = nested.spell(row);
  }
  return texts;
}

std::string cut_text(const std::string& text, std::size_t most_bytes) {
  if (text.size() <= most_bytes) return text;
  while (most_bytes != 0 && (text[most_bytes] & 0xC0) == 0x80) --most_bytes;
  return text.substr(0, most_bytes) + "...";
}

std::string spell_briefly(ClientContext& context, const duckdb::Value& value) {
  constexpr std::size_t most_bytes = 60;
  if (value.IsNull()) return "NULL";
  const std::string text = cut_text(value.CastAs(context, LogicalType::VARCHAR).ToString(), most_bytes);
  const bool is_bare = value.type().IsNumeric() || value.type().IsNested() || value.type() == LogicalType::BOOLEAN;
  return StringUtil::Replace(is_bare ? text : duckdb::Value(text).ToSQLString(), "\n", "\\n");
}

}  // namespace lakelet
