// Small steps for reading a parsed JSON value. Its numbers are raw text, so that no digit is lost.
#pragma once

#include <yyjson.hpp>

#include "formats/values/spelling.h"

namespace lakelet {

namespace yyjson = duckdb_yyjson;

using JsonValue = yyjson::yyjson_val;

/// The text of any value but an object or an array.
inline ByteView text_of(JsonValue* value) {
  if (yyjson_is_bool(value)) return yyjson_get_bool(value) ? "true" : "false";
  return {unsafe_yyjson_get_str(value), unsafe_yyjson_get_len(value)};
}

/// Whether a value counts as NULL: a JSON null, an absent key, or one of `null_values`.
inline bool is_null(const Spelling& spelling, JsonValue* value) {
  return value == nullptr || yyjson_is_null(value) || (!yyjson_is_ctn(value) && spelling.is_null(text_of(value)));
}

template <class Visit>
void for_each_member(JsonValue* object, Visit visit) {
  yyjson::yyjson_obj_iter at = yyjson_obj_iter_with(object);
  while (JsonValue* key = yyjson_obj_iter_next(&at)) visit(text_of(key), yyjson_obj_iter_get_val(key));
}

template <class Visit>
void for_each_item(JsonValue* array, Visit visit) {
  yyjson::yyjson_arr_iter at = yyjson_arr_iter_with(array);
  while (JsonValue* item = yyjson_arr_iter_next(&at)) visit(item);
}

/// The position among `count` members that `matches`, or `count`. Objects mostly list their keys in one order, so the
/// search starts at `expected`.
template <class Matches>
std::size_t find_member(std::size_t expected, std::size_t count, Matches matches) {
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t at = expected + i < count ? expected + i : expected + i - count;
    if (matches(at)) return at;
  }
  return count;
}

}  // namespace lakelet
