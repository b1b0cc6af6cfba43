#include "columnar/packed_file.h"

#include <numeric>

#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"

namespace lakelet {
namespace {

class PackedRows final : public RowGroupReader {
 public:
  PackedRows(const Fields& fields, std::uint64_t rows)
      : positions_(fields.size()), rows_(rows), chunk_(types_of(with_row_id(fields))) {}

  void lend(idx_t column, const ByteBuffer& bytes) { positions_[column] = bytes.data(); }
  void give(idx_t column, ByteBuffer bytes) { lend(column, owned_.emplace_back(std::move(bytes))); }

  DataChunk* next() override {
    const idx_t count = std::min(rows_ - done_, chunk_rows);
    if (count == 0) return nullptr;
    chunk_.Reset();
    for (idx_t i = 0; i < positions_.size(); ++i) {
      if (positions_[i] != nullptr) {
        decode_values(positions_[i], chunk_.data[i], 0, count);
      } else {
        chunk_.data[i].Reference(duckdb::Value(chunk_.data[i].GetType()));
      }
    }
    auto* row_numbers = FlatVector::GetData<std::uint64_t>(chunk_.data.back());
    std::iota(row_numbers, row_numbers + count, done_);
    done_ += count;
    chunk_.SetCardinality(count);
    return &chunk_;
  }

 private:
  std::vector<ByteBuffer> owned_;
  std::vector<const char*> positions_;
  std::uint64_t rows_;
  std::uint64_t done_ = 0;
  OwnedChunk chunk_;
};

/// Calls `visit(field, read)` for each column, where `read()` gives its bytes.
template <class Visit>
void for_each_column(const ExtentReader& data, const ByteBuffer& directory, Visit visit) {
  std::uint64_t offset = 0;
  for (const char* at = directory.data(); at != directory.data() + directory.size();) {
    const auto id = static_cast<FieldId>(read_varint(at));
    const std::uint64_t size_bytes = read_varint(at);
    const auto expected = read_fixed<Checksum>(at);
    visit(id, [&] { return data.read(offset, size_bytes, expected); });
    offset += size_bytes;
  }
}

class PackedFile final : public ColumnFile {
 public:
  PackedFile(Extents& extents, const CheckedFile& file, std::uint64_t rows)
      : data_(extents.open(file.data)), directory_(extents.read(file.checksums)), starts_{0, rows} {}

  const std::vector<std::uint64_t>& row_group_starts() const override { return starts_; }

  std::unique_ptr<RowGroupReader> read(std::size_t /*row_group*/, const Fields& fields,
                                       ColumnFilters& /*filters*/) const override {
    auto rows = std::make_unique<PackedRows>(fields, starts_.back());
    std::vector<std::pair<FieldId, idx_t>> wanted;
    for (const Field& field : fields) wanted.emplace_back(field.id, wanted.size());
    std::ranges::sort(wanted);
    for_each_column(data_, directory_, [&](FieldId id, const auto& read_column) {
      for (const auto& [field, column] : std::ranges::equal_range(wanted, id, {}, &std::pair<FieldId, idx_t>::first)) {
        rows->give(column, read_column());
      }
    });
    return rows;
  }

 private:
  ExtentReader data_;
  ByteBuffer directory_;
  std::vector<std::uint64_t> starts_;
};

}  // namespace

void PackedWriter::append(DataChunk& rows) {
  for (idx_t i = 0; i < columns_.size(); ++i) {
    const ValueEncoder encoder(rows.data[i], rows.size(), Equality::exact);
    for (idx_t row = 0; row < rows.size(); ++row) encoder.encode(row, columns_[i]);
  }
  rows_ += rows.size();
}

std::size_t PackedWriter::size_bytes() const {
  std::size_t total = 0;
  for (const ByteBuffer& column : columns_) total += column.size();
  return total;
}

void PackedWriter::replay(const std::function<void(DataChunk&)>& visit) const {
  PackedRows rows(fields_, rows_);
  for (idx_t i = 0; i < columns_.size(); ++i) rows.lend(i, columns_[i]);
  while (DataChunk* chunk = rows.next()) visit(*chunk);
}

CheckedFile PackedWriter::finish(Extents& extents) const {
  const std::unique_ptr<ExtentWriter> data = extents.create(".rows");
  ByteBuffer directory;
  for (idx_t i = 0; i < columns_.size(); ++i) {
    data->append(columns_[i].view());
    directory.append_varint(static_cast<std::uint64_t>(fields_[i].id));
    directory.append_varint(columns_[i].size());
    directory.append_fixed(checksum(columns_[i].view()));
  }
  return {data->finish(), extents.write(directory.view(), ".sums")};
}

void check_packed(Extents& extents, const CheckedFile& file) {
  for_each_column(extents.open(file.data), extents.read(file.checksums), [](FieldId, const auto& read) { read(); });
}

std::unique_ptr<ColumnFile> open_packed(Workspace& workspace, const CheckedFile& file, std::uint64_t rows) {
  return std::make_unique<PackedFile>(workspace.staging, file, rows);
}

}  // namespace lakelet
