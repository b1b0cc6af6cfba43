#include "formats/type_choice.h"

#include "columnar/casts/widening.h"
#include "formats/type_fit.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

using Id = LogicalTypeId;
using enum Look;

/// Looks that can share a column without making it text.
struct Family {
  Looks looks;
  const char* description;
};

/// The family with the most values. Integers too long for a BIGINT are codes unless fractions are among them.
Family largest_family(const Shape& shape) {
  Looks numbers{integer, long_integer, whole, decimal};
  if (shape[decimal].count != 0) numbers.push_back(huge_integer);
  Looks dates{date, timestamp};
  if (count_of(shape, dates) != 0) dates.push_back(date_or_version);
  const std::vector<Family> all = {
      {numbers, "a number"},
      {{boolean}, "true or false"},
      {dates, "a date or timestamp without an offset"},
      {{instant}, "a timestamp with an offset"},
      {{time, duration}, "a time"},
      {{object}, "an object"},
      {{list}, "an array"},
  };
  return std::ranges::max(all, {}, [&](const Family& one) { return count_of(shape, one.looks); });
}

/// Whether arrays stand beside other values, here or in the arrays' items.
bool has_mixed_depth(const Shape& shape) {
  return !shape.items.empty() && (!other_looks(shape, {list}).empty() || has_mixed_depth(shape.items[0]));
}

/// The type of a struct's field; null if it has none of that name.
const LogicalType* find_field(const LogicalType& type, const std::string& name) {
  const auto& fields = StructType::GetChildTypes(type);
  const auto found = std::ranges::find_if(fields, [&](const auto& field) { return same_name(field.first, name); });
  return found == fields.end() ? nullptr : &found->second;
}

/// Chooses the type of a column, or of a field nested in one.
class Subject {
 public:
  Subject(const FileSettings& settings, const Shape& column) : Subject(settings, column, column.name, column.name) {}

  LogicalType choose(ColumnPaths& undecided, Notices& notices) const {
    std::optional<StatedType> stated;
    for (const StatedType& one : shape_.stated) stated = stated ? widen(*stated, one) : one;
    const Looks seen = other_looks(shape_, {});
    if (stated && (stated->type.id() == Id::VARCHAR || seen.empty())) return stated->type;
    if (shape_.is_irregular) return LogicalType::JSON();
    if (other_looks(shape_, {placeholder}).empty()) {
      if (stated) refuse(placeholder, "a " + stated->type.ToString());
      undecided.insert(StringUtil::Lower(path_));
      return LogicalType::VARCHAR;
    }
    if (const std::optional<LogicalType> type = stated ? decimal_beside(stated->type) : std::nullopt) return *type;
    const LogicalType type = choose_by_looks(undecided, notices);
    return stated ? widen(*stated, {type, shape_[seen[0]].place}).type : type;
  }

  bool keeps(const LogicalType& type, const ColumnPaths& undecided) const {
    if (undecided.contains(StringUtil::Lower(path_))) {
      return shape_.stated.empty() && other_looks(shape_, {placeholder}).empty();
    }
    const auto fits = [&](const StatedType& one) { return wider_type(type, one.type) == type; };
    if (!std::ranges::all_of(shape_.stated, fits)) return false;
    if (type.id() == Id::VARCHAR) return true;
    const Looks held = looks_held_by(type);
    const Looks others = other_looks(shape_, held);
    if (!others.empty() && (type.id() == Id::LIST || shape_[list].count != 0)) return false;
    for (const Look look : others) {
      if (!widens_for(type, look) && !held.empty()) refuse(look, "a " + type.ToString());
    }
    if (!others.empty() || shape_.is_irregular || !has_room(type, shape_)) return false;
    if (!shape_.items.empty()) return item().keeps(ListType::GetChildType(type), undecided);
    return std::ranges::all_of(shape_.members, [&](const Shape& one) {
      const LogicalType* known = find_field(type, one.name);
      return known != nullptr && member(one).keeps(*known, undecided);
    });
  }

  LogicalType offer(const LogicalType& stored, const Inference& inference, Notices& notices) const {
    ColumnPaths undecided;
    if (inference.untyped.contains(StringUtil::Lower(path_.substr(column_.size())))) return choose(undecided, notices);
    if (!shape_.stated.empty()) {
      LogicalType type = shape_.stated[0].type;
      for (const StatedType& one : shape_.stated) type = wider_type(type, one.type).value_or(type);
      return type;
    }
    if (stored.id() == Id::DECIMAL) return decimal_beside(stored).value_or(stored);
    if (stored.id() == Id::LIST && !shape_.items.empty()) {
      return LogicalType::LIST(item().offer(ListType::GetChildType(stored), inference, notices));
    }
    if (stored.id() != Id::STRUCT || shape_.members.empty() || shape_.is_irregular) return LogicalType::SQLNULL;
    StructMembers members;
    for (const Shape& one : shape_.members) {
      const LogicalType* known = find_field(stored, one.name);
      members.emplace_back(one.name, known != nullptr ? member(one).offer(*known, inference, notices)
                                                      : member(one).choose(undecided, notices));
    }
    return LogicalType::STRUCT(std::move(members));
  }

 private:
  Subject(const FileSettings& settings, const Shape& shape, const std::string& column, std::string path)
      : settings_(settings), shape_(shape), column_(column), path_(std::move(path)) {}

  Subject member(const Shape& shape) const { return {settings_, shape, column_, path_ + "." + shape.name}; }
  Subject item() const { return {settings_, shape_.items[0], column_, path_ + "[]"}; }

  std::string mention(Look look) const {
    return fmt::format("{}: {} in column {}", shape_[look].place, shape_[look].value, path_);
  }
  std::string advise_text() const { return settings_.type_advice(column_, path_ == column_ ? "VARCHAR" : "JSON"); }

  [[noreturn]] void refuse(Look look, const std::string& expected) const {
    const auto refusal = [&](const std::string& problem, const std::string& advice) {
      return InvalidInputError(mention(look) + problem, advice + "; or for text, " + advise_text());
    };
    if (look == unclear_date) {
      throw refusal(
          " is a date whose order of day, month and year is not known",
          settings_.advice({{"date_format"}, {"timestamp_format"}}) + R"(, such as "%d/%m/%Y" or "%d-%b-%y %H:%M")");
    }
    if (look == unclear_century) {
      throw refusal(" has a year of two digits, whose century is not known",
                    settings_.advice({{"century", "1950"}}) + ", or another first year of the hundred");
    }
    if (look == unclear_number) {
      throw refusal(" has a mark that could be for thousands or for decimals",
                    settings_.reading.decimal.empty() ? settings_.advice({{"decimal", R"(".")"}, {"decimal", R"(",")"}})
                                                      : "fix the value");
    }
    if (look == number_with_unit && expected == "a number")
      throw refusal(" is not a plain number, as its other values are", "write it as one, such as -1234.5");
    throw refusal(
        fmt::format(" is not {}, as its other values are", expected),
        "fix the value; or if it means none, " + settings_.advice({{"null_values", "[" + shape_[look].value + "]"}}));
  }

  StatedType widen(const StatedType& first, const StatedType& second) const {
    if (const std::optional<LogicalType> type = wider_type(first.type, second.type)) return {*type, first.place};
    throw InvalidInputError(fmt::format("column {} is {} in {}, but {} in {}", path_, first.type.ToString(),
                                        first.place, second.type.ToString(), second.place),
                            "give it one type in all the files, or " + advise_text());
  }

  /// Numbers beside a stated DECIMAL stay decimals, as a DOUBLE might not hold those of the other files.
  std::optional<LogicalType> decimal_beside(const LogicalType& stated) const {
    if (stated.id() != Id::DECIMAL || !other_looks(shape_, looks_held_by(stated)).empty()) return std::nullopt;
    if (has_room(stated, shape_)) return stated;
    Digits digits = shape_.demands.digits;
    digits.widen({0, DecimalType::GetScale(stated), DecimalType::GetScale(stated)});
    return decimal_for(digits);
  }

  LogicalType choose_by_looks(ColumnPaths& undecided, Notices& notices) const {
    if (has_mixed_depth(shape_)) {
      notices.push_back(
          fmt::format("{}: column {} has arrays of different depths, so it is JSON", shape_[list].place, path_));
      return LogicalType::JSON();
    }
    for (const Look unclear : {unclear_date, unclear_century, unclear_number}) {
      if (shape_[unclear].count > count_of(shape_, {text, number_with_unit})) refuse(unclear, "");
    }
    const Family family = largest_family(shape_);
    const std::uint64_t members = count_of(shape_, family.looks);
    const Looks others = other_looks(shape_, family.looks);
    if (others.empty()) return type_of_family(undecided, notices);

    // Among codes, digits with no leading zero are codes too. Otherwise a few odd values are more likely mistakes.
    constexpr std::uint64_t values_per_stray = 20;
    const bool are_codes = count_of(shape_, {code, huge_integer}) != 0 &&
                           other_looks(shape_, {code, integer, long_integer, huge_integer}).empty();
    const bool is_nested = shape_[object].count != 0;
    const std::uint64_t strays = count_of(shape_, others) - shape_[placeholder].count;
    if (!are_codes && !is_nested && members != 0 && strays <= members &&
        strays <= std::max<std::uint64_t>(2, members / values_per_stray)) {
      refuse(others[0], family.description);
    }
    if (shape_[number_with_unit].count != 0 && count_of(shape_, {text, code, huge_integer, date_or_version}) == 0 &&
        !is_nested) {
      notices.push_back(mention(number_with_unit) + " is not a plain number, so the column is text");
    } else if (members >= strays && members != 0) {
      notices.push_back(fmt::format("{} makes it {}", mention(others[0]), is_nested ? "JSON" : "text"));
    }
    return is_nested ? LogicalType::JSON() : LogicalType::VARCHAR;
  }

  /// Whether its name and first value suggest a spreadsheet's day numbers, which would be between 1982 and 2064.
  bool may_be_day_numbers() const {
    const std::string name = StringUtil::Lower(shape_.name);
    const std::string& first = shape_[integer].value;
    return (name.starts_with("date") || name.ends_with("date") || name.ends_with("day")) && first.size() == 7 &&
           first[1] >= '3' && first[1] <= '5';
  }

  /// Chooses the type of values whose looks are all of one family.
  LogicalType type_of_family(ColumnPaths& undecided, Notices& notices) const {
    if (!shape_.items.empty()) return LogicalType::LIST(item().choose(undecided, notices));
    if (shape_[object].count != 0) {
      StructMembers members;
      for (const Shape& one : shape_.members) members.emplace_back(one.name, member(one).choose(undecided, notices));
      if (!members.empty()) return LogicalType::STRUCT(std::move(members));
      undecided.insert(StringUtil::Lower(path_));
      return LogicalType::JSON();
    }
    if (other_looks(shape_, {whole}).empty()) {
      // Prices may all happen to be whole, and the next file's not.
      if (shape_[whole].value.ends_with(".0\"")) {
        notices.push_back(fmt::format("{} makes it DOUBLE, though all its numbers are whole; to choose, {}",
                                      mention(whole), settings_.type_advice(column_, "BIGINT")));
      }
      return LogicalType::DOUBLE;
    }
    if (may_be_day_numbers()) {
      notices.push_back(mention(integer) +
                        " may be a spreadsheet's number of a day; DATE '1899-12-30' + that::INTEGER is the date");
    }
    for (const Id id :
         {Id::BIGINT, Id::DOUBLE, Id::BOOLEAN, Id::DATE, Id::TIMESTAMP, Id::TIMESTAMP_TZ, Id::TIME, Id::INTERVAL}) {
      if (other_looks(shape_, looks_held_by(id)).empty()) return has_room(id, shape_) ? id : finer_type(id, notices);
    }
    return LogicalType::VARCHAR;
  }

  /// Chooses a type for values with digits that their usual type would lose.
  LogicalType finer_type(const LogicalType& usual, Notices& notices) const {
    LogicalType type = LogicalType::VARCHAR;
    if (usual.id() == Id::DOUBLE) {
      type = decimal_for(shape_.demands.digits).value_or(type);
    } else if (usual.id() != Id::TIMESTAMP_TZ && shape_.demands.digits.places <= nanosecond_places) {
      type = usual.id() == Id::TIME ? LogicalType::TIME_NS : LogicalType::TIMESTAMP_NS;
    }
    notices.push_back(fmt::format("{}: {} in column {} has more digits than a {} keeps, so the column is {}",
                                  shape_.too_precise.place, shape_.too_precise.value, path_, usual.ToString(),
                                  type.id() == Id::VARCHAR ? "text" : type.ToString()));
    return type;
  }

  const FileSettings& settings_;
  const Shape& shape_;
  const std::string& column_;
  std::string path_;
};

}  // namespace

LogicalType choose_type(const FileSettings& settings, const Shape& column, ColumnPaths& undecided, Notices& notices) {
  return Subject(settings, column).choose(undecided, notices);
}

LogicalType choose_open_types(const FileSettings& settings, const Shape& column, const Field& stored,
                              Notices& notices) {
  return Subject(settings, column).offer(stored.type, stored.inference, notices);
}

bool keeps_type(const FileSettings& settings, const Shape& column, const LogicalType& type,
                const ColumnPaths& undecided) {
  return Subject(settings, column).keeps(type, undecided);
}

}  // namespace lakelet
