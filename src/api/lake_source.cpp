#include "api/lake_source.h"

#include <filesystem>

#include "base/uri.h"
#include "columnar/arrow/arrow_reader.h"
#include "columnar/duckdb_errors.h"
#include "connectors/bare_connection.h"
#include "connectors/built_in.h"
#include "lakelet/built_in_connectors.h"
#include "lakelet/extensions.h"
#include "lakelet/lake.h"

namespace lakelet {
namespace {

/// The new rows or the old rows among what `changes_since` gives, without its `_row_id` and `_change_kind`.
class ChangeSide final : public RowSource {
 public:
  ChangeSide(ClientContext& context, ArrowStream changes, bool new_rows)
      : changes_(context, std::move(changes)), new_rows_(new_rows) {
    for (idx_t i = 0; i < changes_.fields().size(); ++i) {
      const Field& field = changes_.fields()[i];
      if (field.name == "_change_kind") {
        kind_column_ = i;
      } else if (field.name != "_row_id") {
        columns_.push_back(i);
        fields_.push_back(field);
      }
    }
  }

  const Fields& fields() const override { return fields_; }

  DataChunk* next() override {
    while (DataChunk* chunk = changes_.next()) {
      const auto* kinds = flat_values<string_t>(chunk->data[kind_column_], chunk->size());
      SelectionVector chosen(chunk->size());
      idx_t count = 0;
      for (idx_t row = 0; row < chunk->size(); ++row) {
        const std::string_view kind(kinds[row].GetData(), kinds[row].GetSize());
        if ((kind == "insert" || kind == "update_after") == new_rows_) chosen.set_index(count++, row);
      }
      if (count == 0) continue;
      rows_.data.clear();
      for (const idx_t column : columns_) rows_.data.emplace_back(chunk->data[column], chosen, count);
      rows_.SetCardinality(count);
      return &rows_;
    }
    return nullptr;
  }

 private:
  ArrowReader changes_;
  bool new_rows_;
  idx_t kind_column_ = 0;
  std::vector<idx_t> columns_;
  Fields fields_;
  DataChunk rows_;
};

std::vector<Fact> facts_of_table(const Table& table) {
  std::vector<Fact> facts;
  for (const Column& column : table.schema()) {
    if (!column.nullable) facts.emplace_back(NotNull{column.name});
  }
  if (!table.pk().empty()) facts.emplace_back(Unique{table.pk()});
  return facts;
}

class LakeSource final : public VersionedSource {
 public:
  LakeSource(std::string uri, std::string table) : uri_(std::move(uri)), table_(std::move(table)) {}

  std::string table_id() override { return latest().identity().table_id; }

  SourceBatch changes(std::optional<OutsideVersion> since) override {
    const Table table = latest();
    SourceBatch batch{.start = since,
                      .end = static_cast<OutsideVersion>(*table.version()),
                      .kind = BatchKind::snapshot_diff,
                      .snapshot_facts = facts_of_table(table),
                      .schema = table.schema()};
    if (since && *since >= batch.end) return batch;
    batch.facts = batch.snapshot_facts;
    batch.fallback = since ? read_changes(table, *since, batch) : "first read";
    if (batch.fallback) batch.snapshot = [table] { return table.scan().to_arrow(ArrowTypes::exact); };
    return batch;
  }

  std::optional<ConnectorSettings> settings() const override {
    return ConnectorSettings{"lake", {{"path", uri_}, {"table", table_}}};
  }

  void use_storage_options(const StorageOptions& options) override {
    if (std::exchange(storage_options_, options) != options) lake_.reset();
  }

 private:
  Table latest() {
    try {
      if (lake_) return lake_->table(table_);
    } catch (const StorageError&) {
      // An open lake refuses to read one that has taken its place.
      lake_.reset();
    }
    try {
      lake_ = open(uri_, {.create = false, .read_only = true, .storage_options = storage_options_});
      return lake_->table(table_);
    } catch (const NotFoundError& error) {
      throw MissingSourceAsset(fmt::format("cannot read {} from the lake at {}: {}", table_, uri_, error.what()),
                               "check the path and the name, or wait until the table is there");
    }
  }

  /// Sets the inserts and deletes of `batch`. If they are not known, returns the reason instead.
  std::optional<std::string> read_changes(const Table& table, OutsideVersion since, SourceBatch& batch) {
    std::optional<Scan> changes;
    try {
      const Table earlier = lake_->table(table_, {.version = static_cast<Version>(since)});
      if (earlier.identity() != table.identity()) return "the table was created again";
      if (earlier.schema() != table.schema()) return "its columns changed";
      changes = table.changes_since(earlier);
    } catch (const NotFoundError& error) {
      return fmt::format("version {} is no longer there: {}", since, error.what());
    } catch (const InvalidInputError& error) {
      return fmt::format("its changes cannot be read: {}", error.what());
    }
    if (!connection_) connection_ = with_lakelet_errors([] { return std::make_shared<BareConnection>(); });
    batch.inserts = side_of(*changes, true);
    batch.deletes = side_of(*changes, false);
    return std::nullopt;
  }

  LazyRows side_of(const Scan& changes, bool new_rows) const {
    return [changes, new_rows, instance = connection_] {
      return with_lakelet_errors([&] {
        const auto connection = instance->sibling();
        ArrowStream rows = changes.to_arrow(ArrowTypes::exact);
        return stream_rows(connection, std::make_unique<ChangeSide>(connection->context(), std::move(rows), new_rows));
      });
    };
  }

  std::string uri_;
  std::string table_;
  StorageOptions storage_options_;
  std::optional<Lake> lake_;
  std::shared_ptr<BareConnection> connection_;
};

}  // namespace

std::shared_ptr<VersionedSource> lake_source(const std::string& uri, const std::string& table) {
  if (uri.empty()) throw InvalidInputError("a lake source has an empty path", "give the other lake's folder");
  return std::make_shared<LakeSource>(is_uri(uri) ? uri : std::filesystem::absolute(uri).string(), table);
}

Options with_lake_sources(Options options) {
  Extensions extensions = options.extensions ? *options.extensions : Extensions();
  extensions.make_source = [make_other = extensions.make_source](const ConnectorSettings& settings) {
    if (settings.kind == "lake")
      return lake_source(required_setting(settings, "path"), required_setting(settings, "table"));
    return make_other ? make_other(settings) : nullptr;
  };
  options.extensions = std::make_shared<const Extensions>(std::move(extensions));
  return options;
}

}  // namespace lakelet
