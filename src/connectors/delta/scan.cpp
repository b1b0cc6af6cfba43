#include "connectors/delta/scan.h"

#include "base/errors.h"
#include "columnar/duckdb_errors.h"
#include "connectors/delta/deletion_vector.h"

namespace lakelet::delta {

FileParts live_rows_of(const FileList& files) {
  FileParts parts;
  for (const FilePtr& file : files) parts.push_back({file});
  return parts;
}

DeltaScan::DeltaScan(FolderPtr folder, DeltaSchema schema, std::shared_ptr<const FileParts> parts)
    : folder_(std::move(folder)),
      schema_(std::move(schema)),
      parts_(std::move(parts)),
      connection_(folder_->connect()) {}

void DeltaScan::open(const FilePart& part) {
  part_ = &part;
  const FileAction& file = *part.file;
  input_ = open_parquet(context(), *folder_, folder_->key_of(file.path));
  const std::string& address = input_->name();
  if (const auto rows = file.rows(); rows && *rows != input_->rows()) {
    throw_damaged(address, fmt::format("it has {} rows, and the log says {}", input_->rows(), *rows));
  }
  deleted_ = read_deleted_rows(*folder_, file);
  if (!deleted_.empty() && deleted_.greatest() >= input_->rows()) {
    throw_damaged(address, "its deletion vector names a row past its end");
  }
  only_.reset();
  if (part.except) only_.emplace(read_deleted_rows(*folder_, *part.except) - deleted_);

  values_.emplace(context(), schema_, address);
  origins_.clear();
  std::vector<idx_t> read;
  for (const DeltaColumn& column : schema_.columns) {
    if (column.is_partition) {
      origins_.push_back({std::nullopt, 0, values_->partition_value(file, column)});
    } else {
      origins_.push_back({values_->find(input_->columns(), column), read.size(), duckdb::Value(column.type)});
      if (origins_.back().stored) read.push_back(*origins_.back().stored);
    }
  }
  if (part.rows != FilePart::Rows::live) {
    const auto& columns = input_->columns();
    const auto change_type = std::ranges::find(columns, "_change_type", &ParquetColumn::name);
    if (change_type == columns.end() || change_type->type.InternalType() != PhysicalType::VARCHAR) {
      throw_damaged(address, "it has no _change_type column of text");
    }
    read.push_back(static_cast<idx_t>(change_type - columns.begin()));
  }
  input_->start(read,
                [&](std::uint64_t first, std::uint64_t last) { return !only_ || only_->intersects(first, last); });
}

bool DeltaScan::is_feed_insert(const string_t& change_type) const {
  const std::string_view text(change_type.GetData(), change_type.GetSize());
  if (text == "insert" || text == "update_postimage") return true;
  if (text == "delete" || text == "update_preimage") return false;
  throw_damaged(input_->name(), fmt::format("it has the _change_type {:?}", text));
}

idx_t DeltaScan::select(DataChunk& stored, SelectionVector& selected) const {
  idx_t count = 0;
  if (part_->rows != FilePart::Rows::live) {
    Vector& column = stored.data[stored.ColumnCount() - 2];
    const auto* change_types = flat_values<string_t>(column, stored.size());
    for (idx_t row = 0; row < stored.size(); ++row) {
      if (FlatVector::IsNull(column, row)) throw_damaged(input_->name(), "a row has no _change_type");
      const bool wanted = is_feed_insert(change_types[row]) == (part_->rows == FilePart::Rows::feed_inserts);
      if (wanted) selected.set_index(count++, row);
    }
    return count;
  }
  if (!only_ && deleted_.empty()) return stored.size();
  const auto* positions = flat_values<std::int64_t>(stored.data.back(), stored.size());
  for (idx_t row = 0; row < stored.size(); ++row) {
    const auto position = static_cast<RowId>(positions[row]);
    if (only_ ? only_->contains(position) : !deleted_.contains(position)) selected.set_index(count++, row);
  }
  return count;
}

DataChunk* DeltaScan::next() {
  while (true) {
    chunk_.data.clear();
    DataChunk* stored = input_ ? input_->next() : nullptr;
    if (stored == nullptr) {
      input_.reset();
      if (next_part_ == parts_->size()) return nullptr;
      open((*parts_)[next_part_++]);
      continue;
    }
    SelectionVector selected(stored->size());
    const idx_t count = select(*stored, selected);
    if (count == 0) continue;
    for (idx_t i = 0; i < origins_.size(); ++i) {
      const Origin& origin = origins_[i];
      if (origin.stored) {
        chunk_.data.push_back(values_->convert(stored->data[origin.read], stored->size(),
                                               input_->columns()[*origin.stored], schema_.columns[i]));
      } else {
        chunk_.data.emplace_back(origin.constant);
      }
    }
    chunk_.SetCardinality(stored->size());
    if (count < stored->size()) chunk_.Slice(selected, count);
    return &chunk_;
  }
}

LazyRows lazy_rows(FolderPtr folder, const DeltaSchema& schema, FileParts parts) {
  return [folder = std::move(folder), schema, parts = std::make_shared<const FileParts>(std::move(parts))] {
    return with_lakelet_errors([&] {
      constexpr std::size_t batch_rows = 4 * chunk_rows;
      return write_arrow(std::make_unique<DeltaScan>(folder, schema, parts), schema.fields(), ArrowTypes::plain,
                         batch_rows);
    });
  };
}

}  // namespace lakelet::delta
