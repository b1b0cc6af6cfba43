#include "dataflow/state/group_numbers.h"

namespace lakelet {
namespace {

using duckdb::DictionaryVector;

constexpr std::uint32_t unseen_group = UINT32_MAX;

bool has_lasting_dictionary(const Vector& column) {
  return column.GetVectorType() == duckdb::VectorType::DICTIONARY_VECTOR &&
         DictionaryVector::DictionarySize(column).IsValid() && !DictionaryVector::DictionaryId(column).empty();
}

}  // namespace

bool GroupNumbers::follow_dictionaries(DataChunk& rows, idx_t columns) {
  constexpr std::uint64_t most_combinations = 1 << 22;
  // Clearing this many combinations costs less than hashing one row.
  constexpr std::uint64_t combinations_a_row = 16;
  dictionary_ids_.resize(columns);
  std::uint64_t combinations = 1;
  for (idx_t i = 0; i < columns; ++i) {
    if (!has_lasting_dictionary(rows.data[i])) return false;
    combinations *= DictionaryVector::DictionarySize(rows.data[i]).GetIndex();
    if (combinations > most_combinations) return false;
    if (dictionary_ids_[i] == DictionaryVector::DictionaryId(rows.data[i])) continue;
    dictionary_ids_[i] = DictionaryVector::DictionaryId(rows.data[i]);
    rows_alike_ = 0;
    by_places_.clear();
  }
  rows_alike_ += rows.size();
  if (by_places_.empty() && combinations <= rows_alike_ * combinations_a_row)
    by_places_.assign(combinations, unseen_group);
  return !by_places_.empty();
}

void GroupNumbers::number(DataChunk& rows, idx_t columns, const RowEncoder& encoder, std::uint32_t* numbers) {
  const auto number_of = [&](idx_t row) {
    key_.clear();
    encoder.encode(row, key_);
    return keys_.number(key_.view());
  };
  if (!follow_dictionaries(rows, columns)) {
    for (idx_t row = 0; row < rows.size(); ++row) numbers[row] = number_of(row);
    return;
  }
  std::fill_n(numbers, rows.size(), 0);
  for (idx_t i = 0; i < columns; ++i) {
    const idx_t size = DictionaryVector::DictionarySize(rows.data[i]).GetIndex();
    const SelectionVector& places = DictionaryVector::SelVector(rows.data[i]);
    for (idx_t row = 0; row < rows.size(); ++row)
      numbers[row] = static_cast<std::uint32_t>(numbers[row] * size + places.get_index(row));
  }
  for (idx_t row = 0; row < rows.size(); ++row) {
    std::uint32_t& known = by_places_[numbers[row]];
    if (known == unseen_group) known = number_of(row);
    numbers[row] = known;
  }
}

}  // namespace lakelet
