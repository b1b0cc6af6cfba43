// Decodes decimals that are declared wider than any DECIMAL. Their values seldom are, so most fit one exactly.
#include "columnar/casts/wide_decimal.h"
#include "columnar/parquet/parquet_leaf_decoder.h"

#include "columnar/number_decoder.h"

namespace lakelet {
namespace {

/// The digits of a number before and after its point, without the zeros that say nothing.
struct Digits {
  explicit Digits(std::string_view text) : is_negative(text.starts_with('-')) {
    const std::size_t point = std::min(text.find('.'), text.size());
    whole = text.substr(0, point);
    whole.erase(0, whole.find_first_not_of("-0"));
    fraction = text.substr(std::min(point + 1, text.size()));
    fraction.erase(fraction.find_last_not_of('0') + 1);
  }

  std::optional<hugeint_t> unscaled(std::size_t scale) const {
    if (fraction.size() > scale || whole.size() + scale > most_decimal_digits) return std::nullopt;
    Int128 value = 0;
    for (const char digit : whole + fraction + std::string(scale - fraction.size(), '0')) {
      value = value * 10 + (is_negative ? '0' - digit : digit - '0');
    }
    return to_hugeint(value);
  }

  bool is_negative;
  std::string whole;
  std::string fraction;
};

LogicalType decimal_of(std::size_t scale) {
  return LogicalType::DECIMAL(most_decimal_digits,
                              static_cast<std::uint8_t>(std::min<std::size_t>(scale, most_decimal_digits)));
}

class DecimalDecoder final : public LeafDecoder {
 public:
  explicit DecimalDecoder(const WideDecimal& stored) : LeafDecoder(stored.type()), stored_(stored) {}

  void set_target_type(const LogicalType& wanted) override {
    if (wanted.id() == LogicalTypeId::DECIMAL) type_ = decimal_of(DecimalType::GetScale(wanted));
    if (wanted.IsIntegral()) type_ = decimal_of(0);
    if (wanted.id() == LogicalTypeId::VARCHAR || wanted.IsFloating()) type_ = LogicalType::VARCHAR;
  }

  bool can_widen() const override { return DecimalType::GetScale(stored_.type()) != 0; }

  void widen_for(Vector& stored, idx_t rows) override {
    for (idx_t row = 0; row < rows; ++row) {
      if (FlatVector::IsNull(stored, row)) continue;
      const Digits digits(text_at(stored, row));
      if (digits.whole.size() + digits.fraction.size() > most_decimal_digits) continue;
      whole_digits_ = std::max(whole_digits_, digits.whole.size());
      fraction_digits_ = std::max(fraction_digits_, digits.fraction.size());
    }
    const std::size_t usual_scale = DecimalType::GetScale(stored_.type());
    type_ = decimal_of(std::max(fraction_digits_, std::min(usual_scale, most_decimal_digits - whole_digits_)));
  }

  std::optional<Misfit> decode(Vector& stored, Vector& result, idx_t rows) const override {
    for (idx_t row = 0; row < rows; ++row) {
      if (FlatVector::IsNull(stored, row)) continue;
      const std::string text = text_at(stored, row);
      if (type_.id() == LogicalTypeId::VARCHAR) {
        FlatVector::GetData<string_t>(result)[row] = duckdb::StringVector::AddString(result, text);
      } else if (const std::optional<hugeint_t> value = Digits(text).unscaled(DecimalType::GetScale(type_))) {
        FlatVector::GetData<hugeint_t>(result)[row] = *value;
      } else {
        return Misfit{row, text, type_};
      }
    }
    return std::nullopt;
  }

 private:
  /// Parquet puts the highest byte first.
  std::string text_at(Vector& stored, idx_t row) const {
    Bytes bytes = FlatVector::GetData<string_t>(stored)[row].GetString();
    std::ranges::reverse(bytes);
    return stored_.to_text(bytes);
  }

  WideDecimal stored_;
  /// The most digits that a value has had before and after its point.
  std::size_t whole_digits_ = 0;
  std::size_t fraction_digits_ = 0;
};

}  // namespace

std::unique_ptr<LeafDecoder> make_decimal_decoder(const duckdb_parquet::SchemaElement& leaf) {
  using duckdb_parquet::Type;
  const bool is_decimal = has_converted_type(leaf, duckdb_parquet::ConvertedType::DECIMAL);
  if (!is_decimal || std::cmp_less_equal(leaf.precision, most_decimal_digits)) return nullptr;
  if (leaf.scale < 0 || std::cmp_greater(leaf.scale, 2 * most_decimal_digits) ||
      (leaf.type != Type::BYTE_ARRAY && leaf.type != Type::FIXED_LEN_BYTE_ARRAY)) {
    throw duckdb::IOException("column %s is declared as DECIMAL(%d,%d)", leaf.name, leaf.precision, leaf.scale);
  }
  return std::make_unique<DecimalDecoder>(WideDecimal(leaf.precision, leaf.scale));
}

}  // namespace lakelet
