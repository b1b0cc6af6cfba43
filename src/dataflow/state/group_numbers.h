// Numbers the groups of rows from 0, in the order in which they first come.
//
// Columns that come from a joined table or from Parquet mostly give each value by its place in a dictionary. While all
// of a group's columns do, and keep their dictionaries, each combination of places is encoded and hashed only once.
#pragma once

#include "columnar/row_encoder.h"
#include "dataflow/state/key_numbers.h"

namespace lakelet {

class GroupNumbers {
 public:
  /// Sets the number of each row's group. `encoder` gives a row's key, and reads only the first `columns` columns.
  void number(DataChunk& rows, idx_t columns, const RowEncoder& encoder, std::uint32_t* numbers);

  const KeyNumbers& keys() const { return keys_; }
  std::size_t size_bytes() const { return keys_.size_bytes() + by_places_.size() * sizeof(std::uint32_t); }

 private:
  /// Notes the columns' dictionaries, and returns whether `by_places_` is ready for them.
  bool follow_dictionaries(DataChunk& rows, idx_t columns);

  KeyNumbers keys_;
  ByteBuffer key_;
  std::vector<std::string> dictionary_ids_;
  /// How many rows in a row have had those dictionaries.
  std::uint64_t rows_alike_ = 0;
  /// The number of the group for each combination of places, if it has come yet.
  std::vector<std::uint32_t> by_places_;
};

}  // namespace lakelet
