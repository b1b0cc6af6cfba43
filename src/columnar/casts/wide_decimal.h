// The decimals of Arrow and Parquet, which may have more digits than SQL's 38, or a scale outside them.
#pragma once

#include "base/bytes.h"
#include "columnar/duckdb.h"

namespace lakelet {

class WideDecimal {
 public:
  WideDecimal(int precision, int scale);

  /// The same type where SQL has it. Otherwise one of 38 digits, which holds the values that data mostly has.
  const LogicalType& type() const { return type_; }

  /// Takes a two's complement integer of any size. Gives its digits in `type()`, or none if that would change it.
  std::optional<duckdb::hugeint_t> from_little_endian(ByteView bytes) const;
  /// The same value in full, for messages.
  std::string to_text(ByteView bytes) const;

 private:
  int scale_;
  LogicalType type_;
  /// How many of the last digits `type_` lacks. It is negative if it has more.
  int cut_digits_;
  duckdb::hugeint_t limit_;
};

}  // namespace lakelet
