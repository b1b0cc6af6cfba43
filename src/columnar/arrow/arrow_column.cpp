#include "columnar/arrow/arrow_column.h"

#include <duckdb/common/arrow/schema_metadata.hpp>

#include "columnar/arrow/arrow_scalars.h"
#include "columnar/vectors.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

using Positions = std::vector<std::int64_t>;

constexpr std::int64_t no_position = -1;
constexpr const char* malformed_hint = "fix what produces it; PyArrow's validate(full=True) finds such faults";

/// Refuses an offset, an index or a run that points outside the array that it refers to.
void check_range(const ArrowArray& array, std::int64_t first, std::int64_t count, idx_t index) {
  if (first >= 0 && count >= 0 && first <= array.length - count) return;
  throw UnfitArrowValue(
      index, fmt::format("malformed Arrow data, which refers to value {} of {}", first + count, array.length),
      malformed_hint);
}

/// Reads the integers of a dictionary's indexes or of run ends, which may have any width.
std::int64_t integer_at(char format, const ArrowArray& array, std::int64_t position) {
  switch (format) {
    case 'c':
      return arrow_items<std::int8_t>(array, 1)[position];  // NOLINT(bugprone-signed-char-misuse): it is a number.
    case 'C':
      return arrow_items<std::uint8_t>(array, 1)[position];
    case 's':
      return arrow_items<std::int16_t>(array, 1)[position];
    case 'S':
      return arrow_items<std::uint16_t>(array, 1)[position];
    case 'i':
      return arrow_items<std::int32_t>(array, 1)[position];
    case 'I':
      return arrow_items<std::uint32_t>(array, 1)[position];
    default:
      return arrow_items<std::int64_t>(array, 1)[position];
  }
}

class DictionaryColumn final : public ArrowColumn {
 public:
  DictionaryColumn(char index_format, ArrowColumnPtr values)
      : ArrowColumn(values->type()), index_format_(index_format), values_(std::move(values)) {}

  void read(const ArrowArray& array, ArrowPositions positions, Vector& out) const override {
    Positions indexes(positions.size(), no_position);
    for (idx_t i = 0; i < positions.size(); ++i) {
      if (is_arrow_null(array, positions[i])) continue;
      indexes[i] = integer_at(index_format_, array, positions[i]);
      check_range(*array.dictionary, indexes[i], 1, i);
    }
    values_->read(*array.dictionary, indexes, out);
  }

 private:
  char index_format_;
  ArrowColumnPtr values_;
};

class Runs final : public ArrowColumn {
 public:
  Runs(char end_format, ArrowColumnPtr values)
      : ArrowColumn(values->type()), end_format_(end_format), values_(std::move(values)) {}

  void read(const ArrowArray& array, ArrowPositions positions, Vector& out) const override {
    const ArrowArray& ends = *array.children[0];
    const auto all_runs = std::views::iota(std::int64_t{0}, ends.length);
    Positions runs(positions.size(), no_position);
    for (idx_t i = 0; i < positions.size(); ++i) {
      if (positions[i] < 0) continue;
      const auto is_before = [&](std::int64_t run) {
        return integer_at(end_format_, ends, run) <= array.offset + positions[i];
      };
      runs[i] = std::ranges::partition_point(all_runs, is_before) - all_runs.begin();
      check_range(*array.children[1], runs[i], 1, i);
    }
    values_->read(*array.children[1], runs, out);
  }

 private:
  char end_format_;
  ArrowColumnPtr values_;
};

class Structs final : public ArrowColumn {
 public:
  Structs(LogicalType type, std::vector<ArrowColumnPtr> members)
      : ArrowColumn(std::move(type)), members_(std::move(members)) {}

  void read(const ArrowArray& array, ArrowPositions positions, Vector& out) const override {
    Positions inner(positions.size(), no_position);
    for (idx_t i = 0; i < positions.size(); ++i) {
      if (is_arrow_null(array, positions[i])) {
        FlatVector::Validity(out).SetInvalid(i);
      } else {
        inner[i] = array.offset + positions[i];
      }
    }
    // A struct without members is read as an empty map.
    if (members_.empty()) std::fill_n(ListVector::GetData(out), positions.size(), duckdb::list_entry_t(0, 0));
    for (std::size_t member = 0; member < members_.size(); ++member) {
      check_range(*array.children[member], array.offset, array.length, 0);
      members_[member]->read(*array.children[member], inner, *StructVector::GetEntries(out)[member]);
    }
  }

 private:
  std::vector<ArrowColumnPtr> members_;
};

/// Lists of every layout, and maps. `span_at(array, position)` gives the first item and the number of items.
template <class SpanAt>
class Lists final : public ArrowColumn {
 public:
  Lists(LogicalType type, ArrowColumnPtr items, SpanAt span_at)
      : ArrowColumn(std::move(type)), items_(std::move(items)), span_at_(span_at) {}

  void read(const ArrowArray& array, ArrowPositions positions, Vector& out) const override {
    const bool is_array = type().id() == LogicalTypeId::ARRAY;
    Positions inner;
    Positions ends;
    for (idx_t i = 0; i < positions.size(); ++i) {
      const idx_t start = inner.size();
      if (is_arrow_null(array, positions[i])) {
        FlatVector::Validity(out).SetInvalid(i);
        if (is_array) inner.resize(start + duckdb::ArrayType::GetSize(type()), no_position);
      } else {
        const auto [first, count] = span_at_(array, positions[i]);
        if (count != 0) check_range(*array.children[0], first, count, i);
        for (std::int64_t item = first; item < first + count; ++item) inner.push_back(item);
      }
      ends.push_back(std::ssize(inner));
      if (!is_array) ListVector::GetData(out)[i] = {start, inner.size() - start};
    }
    if (!is_array) {
      ListVector::Reserve(out, inner.size());
      ListVector::SetListSize(out, inner.size());
    }
    try {
      items_->read(*array.children[0], inner,
                   is_array ? duckdb::ArrayVector::GetEntry(out) : ListVector::GetEntry(out));
    } catch (UnfitArrowValue& unfit) {
      unfit.index = std::ranges::upper_bound(ends, static_cast<std::int64_t>(unfit.index)) - ends.begin();
      throw;
    }
    if (type().id() == LogicalTypeId::MAP) check_keys(out, positions.size());
  }

 private:
  static void check_keys(Vector& maps, idx_t rows) {
    const std::optional<idx_t> row = find_invalid_map(maps, rows);
    if (!row) return;
    throw UnfitArrowValue(*row, "a map with a NULL or repeated key", "give each key once, or pass the pairs as a list");
  }

  ArrowColumnPtr items_;
  SpanAt span_at_;
};

/// A union has no NULL of its own, so that of a member stands for it.
class Unions final : public ArrowColumn {
 public:
  Unions(LogicalType type, std::vector<ArrowColumnPtr> members, const std::string& format)
      : ArrowColumn(std::move(type)), members_(std::move(members)), is_dense_(format[2] == 'd') {
    for (const std::string& code : StringUtil::Split(format.substr(4), ',')) codes_.push_back(std::stoi(code));
  }

  void read(const ArrowArray& array, ArrowPositions positions, Vector& out) const override {
    std::vector<Positions> inner(members_.size(), Positions(positions.size(), no_position));
    auto* tags = FlatVector::GetData<duckdb::union_tag_t>(duckdb::UnionVector::GetTags(out));
    for (idx_t i = 0; i < positions.size(); ++i) {
      tags[i] = 0;
      if (positions[i] < 0) continue;
      const int code = arrow_items<std::uint8_t>(array, 0)[positions[i]];
      const auto member = static_cast<std::size_t>(std::ranges::find(codes_, code) - codes_.begin());
      if (member >= members_.size())
        throw UnfitArrowValue(i, fmt::format("the unknown union code {}", code), malformed_hint);
      tags[i] = static_cast<duckdb::union_tag_t>(member);
      inner[member][i] = is_dense_ ? arrow_items<std::int32_t>(array, 1)[positions[i]] : array.offset + positions[i];
      check_range(*array.children[member], inner[member][i], 1, i);
    }
    for (std::size_t member = 0; member < members_.size(); ++member) {
      members_[member]->read(*array.children[member], inner[member], duckdb::UnionVector::GetMember(out, member));
    }
    for (idx_t i = 0; i < positions.size(); ++i) {
      if (FlatVector::IsNull(duckdb::UnionVector::GetMember(out, tags[i]), i)) FlatVector::SetNull(out, i, true);
    }
  }

 private:
  std::vector<ArrowColumnPtr> members_;
  bool is_dense_;
  std::vector<int> codes_;
};

template <class SpanAt>
ArrowColumnPtr lists(LogicalType type, ArrowColumnPtr items, SpanAt span_at) {
  return std::make_unique<Lists<SpanAt>>(std::move(type), std::move(items), span_at);
}

template <class Offset>
ArrowColumnPtr lists_by_offsets(LogicalType type, ArrowColumnPtr items, bool is_view) {
  return lists(std::move(type), std::move(items), [is_view](const ArrowArray& array, std::int64_t at) {
    const Offset* offsets = arrow_items<Offset>(array, 1);
    const std::int64_t count = is_view ? arrow_items<Offset>(array, 2)[at] : offsets[at + 1] - offsets[at];
    return std::pair<std::int64_t, std::int64_t>(offsets[at], count);
  });
}

ArrowColumnPtr make_lists(const std::string& format, ArrowColumnPtr items) {
  LogicalType type = LogicalType::LIST(items->type());
  if (format.starts_with("+w:")) {
    const std::int64_t size = std::stoll(format.substr(3));
    if (size > 0 && std::cmp_less_equal(size, duckdb::ArrayType::MAX_ARRAY_SIZE)) {
      type = LogicalType::ARRAY(items->type(), static_cast<idx_t>(size));
    }
    return lists(std::move(type), std::move(items), [size](const ArrowArray& array, std::int64_t at) {
      return std::pair((array.offset + at) * size, size);
    });
  }
  if (format == "+m") {
    const StructMembers& entry = StructType::GetChildTypes(items->type());
    type = LogicalType::MAP(entry.at(0).second, entry.at(1).second);
  }
  const bool is_view = format.starts_with("+v");
  return format.ends_with('L') ? lists_by_offsets<std::int64_t>(std::move(type), std::move(items), is_view)
                               : lists_by_offsets<std::int32_t>(std::move(type), std::move(items), is_view);
}

StructMembers members_of(const ArrowSchema& type, const std::vector<ArrowColumnPtr>& children) {
  StructMembers members;
  duckdb::case_insensitive_set_t names;
  for (const ArrowSchema* child : children_of(type)) {
    const std::string name = child->name != nullptr ? child->name : "";
    // A tuple's members all have no name.
    if (!members.empty() && name.empty() != members[0].first.empty()) {
      throw InvalidInputError("it has a field without a name", "name it, or pass the values as a map or as JSON text");
    }
    if (!name.empty() && !names.insert(name).second) {
      throw InvalidInputError(fmt::format("it has two fields named {}, as letter case does not count", name),
                              "rename one, or pass the values as a map or as JSON text");
    }
    members.emplace_back(name, children[members.size()]->type());
  }
  return members;
}

}  // namespace

ArrowColumnPtr make_arrow_column(ClientContext& context, const ArrowSchema& type) {
  const std::string format = type.format;
  // Their storage alone is a count of periods, and two ends that may or may not be included.
  const std::string extension = duckdb::ArrowSchemaMetadata(type.metadata).GetOption("ARROW:extension:name");
  if (extension == "pandas.period" || extension == "pandas.interval") {
    throw UnsupportedError("it has the Arrow extension type " + extension,
                           "pass its values in a pandas frame or as dicts");
  }
  if (type.dictionary != nullptr) {
    return std::make_unique<DictionaryColumn>(format[0], make_arrow_column(context, *type.dictionary));
  }
  std::vector<ArrowColumnPtr> children;
  for (const ArrowSchema* child : children_of(type)) children.push_back(make_arrow_column(context, *child));
  if (format == "+r") return std::make_unique<Runs>(*type.children[0]->format, std::move(children.at(1)));
  if (format == "+s") {
    LogicalType sql_type = children.empty() ? LogicalType::MAP(LogicalType::SQLNULL, LogicalType::SQLNULL)
                                            : LogicalType::STRUCT(members_of(type, children));
    return std::make_unique<Structs>(std::move(sql_type), std::move(children));
  }
  if (format.starts_with("+u") && !children.empty()) {
    LogicalType sql_type = LogicalType::UNION(members_of(type, children));
    return std::make_unique<Unions>(std::move(sql_type), std::move(children), format);
  }
  if (format == "+l" || format == "+L" || format == "+vl" || format == "+vL" || format == "+m" ||
      format.starts_with("+w:")) {
    return make_lists(format, std::move(children.at(0)));
  }
  return make_arrow_scalars(context, type);
}

}  // namespace lakelet
