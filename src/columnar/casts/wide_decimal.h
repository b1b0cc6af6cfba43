// The decimals of Arrow and Parquet, which may have more digits than SQL's 38, or a scale outside them.
#pragma once

#include "base/bytes.h"
#include "columnar/duckdb.h"

namespace lakelet {

class WideDecimal {
 public:
  WideDecimal(int precision, int scale);

  /// The DECIMAL of that precision and scale. If SQL has none, it is one of 38 digits that holds most real values.
  const LogicalType& type() const { return type_; }

  /// Takes a two's complement integer of any size. Returns its value in `type()`, or nothing if that would change it.
  std::optional<hugeint_t> from_little_endian(ByteView bytes) const;
  /// Spells out such an integer's value in full, for messages.
  std::string to_text(ByteView bytes) const;

 private:
  int scale_;
  LogicalType type_;
  /// How many of the last digits `type_` lacks. It is negative if it has more.
  int cut_digits_;
  hugeint_t limit_;
};

}  // namespace lakelet
