#include "columnar/parquet/parquet_input.h"

#include <numeric>
#include <ranges>

#include "base/errors.h"
#include "columnar/parquet/file_system.h"
#include "columnar/parquet/parquet_checks.h"
#include "columnar/parquet/parquet_column_decoder.h"
#include "columnar/parquet/parquet_pandas_index.h"
#include "columnar/parquet/parquet_repairs.h"
#include "columnar/parquet/parquet_scan.h"

namespace lakelet {
namespace {

Vector range_values(const RangeIndex& range, DataChunk& stored) {
  Vector values(LogicalType::BIGINT, stored.size());
  const std::span positions(flat_values<std::int64_t>(stored.data.back(), stored.size()), stored.size());
  std::ranges::transform(positions, FlatVector::GetData<std::int64_t>(values), [&](Int128 position) {
    return static_cast<std::int64_t>(range.start + position * range.step);
  });
  return values;
}

}  // namespace

ParquetInput::ParquetInput(ClientContext& context, std::shared_ptr<const ObjectReader> file,
                           ParquetInputOptions options)
    : context_(context), file_(std::make_unique<CheckedPages>(std::move(file))), options_(std::move(options)) {
  with_file_errors([&] { open(); });
}

ParquetInput::~ParquetInput() = default;

void ParquetInput::throw_unreadable(const std::string& problem) const {
  if (options_.is_in_table) throw_damaged(name(), "it cannot be read as Parquet: " + problem);
  throw InvalidInputError(fmt::format("{} cannot be read as Parquet: {}", name(), problem),
                          "copy or write it again, or wait until it is complete");
}

void ParquetInput::with_file_errors(const std::function<void()>& work,
                                    const std::function<std::string()>& place) const {
  try {
    work();
  } catch (const CorruptDataError& error) {
    // The store was asked for bytes that the file does not have.
    if (options_.is_in_table) throw;
    throw_unreadable(error.what());
  } catch (UnsupportedError& error) {
    error.locate(name());
    throw;
  } catch (const LakeletError&) {
    throw;
  } catch (const duckdb::OutOfMemoryException&) {
    throw;
  } catch (const std::exception& error) {
    throw_unreadable((place ? place() : "") + describe_reading_error(error, name()));
  }
}

void ParquetInput::open() {
  duckdb_parquet::FileMetaData metadata = read_parquet_metadata(context_, file_to_read(*file_));
  is_repaired_ = repair_schema(metadata);
  decoder_ = std::make_unique<ColumnDecoder>(
      metadata, options_.is_in_table ? std::vector<ArrowLeaf>() : read_arrow_leaves(metadata));
  footer_.emplace(context_, file_to_read(*file_), std::move(metadata));
  for (const ParquetColumn& stored : footer_->columns) columns_.push_back(decoder_->describe(stored));
  positions_.resize(columns_.size());
  std::iota(positions_.begin(), positions_.end(), 0);
  if (options_.is_in_table) return;

  const PandasIndex index(*footer_, columns_);
  for (const auto& [position, name] : index.renamed) columns_[position].name = name;
  for (const idx_t position : index.row_number_columns | std::views::reverse) {
    columns_.erase(columns_.begin() + static_cast<std::ptrdiff_t>(position));
    std::erase(positions_, position);
  }
  if (index.range) {
    range_ = std::make_unique<RangeIndex>(*index.range);
    columns_.push_back({range_->name, std::nullopt, LogicalType::BIGINT, {}});
  }
}

Fields ParquetInput::fields() const {
  Fields fields;
  for (const ParquetColumn& column : columns_) {
    fields.push_back({0, column.name, column.type, true, "", {.has_offsets = decoder_->has_offsets(column)}});
  }
  return fields;
}

void ParquetInput::describe_columns() {
  for (idx_t i = 0; i < positions_.size(); ++i) {
    ParquetColumn described = decoder_->describe(stored_column(i));
    described.name = std::move(columns_[i].name);
    columns_[i] = std::move(described);
  }
}

std::vector<idx_t> ParquetInput::columns_with(const std::function<bool(const ParquetColumn&)>& test) const {
  std::vector<idx_t> columns;
  for (idx_t i = 0; i < positions_.size(); ++i) {
    if (test(stored_column(i))) columns.push_back(i);
  }
  return columns;
}

void ParquetInput::fit_types_to_values() {
  const std::vector<idx_t> open =
      columns_with([&](const ParquetColumn& stored) { return decoder_->any_leaf(stored, &LeafDecoder::can_widen); });
  if (open.empty()) return;
  start(open);
  while (DataChunk* stored = next_stored()) {
    for (idx_t i = 0; i < open.size(); ++i) {
      decoder_->widen_for(stored_column(open[i]), stored->data[i], stored->size());
    }
  }
  describe_columns();
}

void ParquetInput::fit_types_to(const Fields& fields) {
  duckdb::case_insensitive_map_t<LogicalType> types;
  for (const Field& field : fields) types.emplace(field.name, field.type);
  for (idx_t i = 0; i < positions_.size(); ++i) {
    const auto wanted = types.find(columns_[i].name);
    if (wanted != types.end()) decoder_->set_target_type(stored_column(i), wanted->second);
  }
  describe_columns();
}

bool ParquetInput::agrees_with_duckdb() const {
  return !is_repaired_ && !range_ &&
         columns_with([&](const ParquetColumn& stored) { return !decoder_->agrees_with_duckdb(stored); }).empty();
}

void ParquetInput::check() {
  const auto has_values_to_check = [&](const ParquetColumn& stored) {
    return can_be_out_of_range(stored.type) || decoder_->any_leaf(stored, [](const LeafDecoder&) { return true; });
  };
  for (std::size_t row_group = 0; row_group + 1 < footer_->row_group_starts.size(); ++row_group) {
    for (const idx_t column : columns_with(std::not_fn(has_values_to_check))) check_chunks(row_group, column);
  }
  const std::vector<idx_t> checked = columns_with(has_values_to_check);
  if (checked.empty()) return;
  start(checked);
  while (next() != nullptr) continue;
}

void ParquetInput::check_chunks(std::size_t row_group, idx_t column) const {
  const ParquetColumn& stored = stored_column(column);
  const duckdb_parquet::RowGroup& group = footer_->metadata().row_groups[row_group];
  if (group.num_rows == 0) return;
  const auto following = std::ranges::upper_bound(footer_->columns, stored.chunk, {}, &ParquetColumn::chunk);
  const std::size_t end = following == footer_->columns.end() ? group.columns.size() : following->chunk;
  for (const duckdb_parquet::ColumnChunk& chunk : std::span(group.columns).subspan(stored.chunk, end - stored.chunk)) {
    if (const std::optional<std::string> need = find_unsupported(chunk)) {
      throw UnsupportedError(
          fmt::format("{}: column {} {}, which Lakelet cannot read", name(), columns_[column].name, *need),
          "write the file again with its writer's defaults, and Snappy or Zstandard");
    }
    std::optional<std::string> damage;
    with_file_errors([&] { damage = file_->find_damage(chunk.meta_data); });
    // DuckDB would stop at the row group's count, and leave the rest unread.
    if (!stored.type.IsNested() && chunk.meta_data.num_values > group.num_rows) {
      damage = fmt::format("has {} values in a row group of {} rows", chunk.meta_data.num_values, group.num_rows);
    }
    if (damage) throw_unreadable(fmt::format("column {} {}", columns_[column].name, *damage));
  }
}

void ParquetInput::start() {
  std::vector<idx_t> all(columns_.size());
  std::iota(all.begin(), all.end(), 0);
  start(std::move(all));
}

void ParquetInput::start(std::vector<idx_t> columns, std::function<bool(std::uint64_t, std::uint64_t)> wanted) {
  selected_ = std::move(columns);
  wanted_ = std::move(wanted);
  next_row_group_ = 0;
  std::vector<idx_t> stored;
  for (const idx_t column : selected_) {
    if (column < positions_.size()) stored.push_back(positions_[column]);
  }
  with_file_errors([&] { scan_ = std::make_unique<ParquetScan>(context_, file_to_read(*file_), *footer_, stored); });
}

DataChunk* ParquetInput::next_stored() {
  const std::vector<std::uint64_t>& starts = footer_->row_group_starts;
  while (true) {
    DataChunk* stored = nullptr;
    with_file_errors([&] { stored = scan_->next(); }, [&] { return find_failing_column(); });
    if (stored != nullptr || next_row_group_ + 1 == starts.size()) return stored;
    const std::size_t row_group = next_row_group_++;
    if (starts[row_group] == starts[row_group + 1]) continue;
    if (wanted_ && !wanted_(starts[row_group], starts[row_group + 1] - 1)) continue;
    for (const idx_t column : selected_) {
      if (column < positions_.size()) check_chunks(row_group, column);
    }
    with_file_errors([&] { scan_->start(row_group); });
  }
}

// DuckDB's errors do not name the column, so this reads the row group's columns again, one at a time.
std::string ParquetInput::find_failing_column() const {
  for (const idx_t column : selected_) {
    if (column >= positions_.size()) continue;
    try {
      ParquetScan scan(context_, file_to_read(*file_), *footer_, {positions_[column]});
      scan.start(next_row_group_ - 1);
      while (scan.next() != nullptr) continue;
    } catch (const std::exception&) {
      return fmt::format("column {}: ", columns_[column].name);
    }
  }
  return "";
}

DataChunk* ParquetInput::next() {
  DataChunk* stored = next_stored();
  if (stored == nullptr) return nullptr;
  rows_.data.clear();
  for (idx_t read = 0; const idx_t column : selected_) {
    if (column == positions_.size()) {
      rows_.data.push_back(range_values(*range_, *stored));
      continue;
    }
    Vector& values = stored->data[read++];
    const LogicalType& type = columns_[column].type;
    Vector& result = rows_.data.emplace_back(values.GetType() == type ? Vector(values) : Vector(type));
    std::optional<Misfit> misfit = find_out_of_range(values, stored->size());
    if (!misfit) misfit = decoder_->decode(stored_column(column), values, result, stored->size());
    if (!misfit) continue;
    const auto position = stored->data.back().GetValue(misfit->row).GetValue<std::int64_t>();
    throw InvalidInputError(fmt::format("{}: {} in column {} (row {}) does not fit the type {}", name(), misfit->value,
                                        columns_[column].name, position + 1, misfit->type.ToString()),
                            options_.misfit_hint);
  }
  rows_.data.emplace_back(stored->data.back());
  rows_.SetCardinality(stored->size());
  return &rows_;
}

}  // namespace lakelet
