#include "editing/row_merge.h"

#include "columnar/column_matcher.h"
#include "columnar/vectors.h"
#include "editing/column_growth.h"
#include "query/definitions.h"
#include "table/row_pairing.h"
#include "table/table_scan.h"

namespace lakelet {
namespace {

/// The fields that `on` names. If they are those of the primary key, they come in its order.
FieldIds merge_key(const WriteTarget& target, const Fields& given, const std::vector<std::string>& on) {
  if (on.empty()) throw InvalidInputError("the merge has no key", "name the columns on which rows pair");
  const Schema& schema = *target.table->schema;
  FieldIds ids;
  for (const std::string& name : on) {
    const FieldId id = schema.named(name, target.name).id;
    if (Schema{given}.find(name) == nullptr) {
      throw InvalidInputError(fmt::format("the data lacks the column {}, on which it is to be merged", name), "add it");
    }
    if (!contains(ids, id)) ids.push_back(id);
  }
  return std::ranges::is_permutation(ids, schema.pk) ? schema.pk : ids;
}

/// The table's fields, and then the data's column of absences (see partial_rows.h) if it has one.
Fields fields_of_source(Fields table, const Fields& data) {
  std::ranges::copy_if(data, std::back_inserter(table), is_absence_field);
  return table;
}

class RowMerge {
 public:
  RowMerge(Session& session, const std::string& name, RowSource& rows, const std::vector<std::string>& on,
           const MergeOptions& options)
      : session_(session),
        options_(options),
        writer_(session.workspace(), user_write_target(session, name)),
        table_(*writer_.target().table),
        fields_(table_.schema->fields),
        key_(merge_key(writer_.target(), rows.fields(), on)),
        source_fields_(fields_of_source(fields_, rows.fields())),
        absences_(source_fields_),
        claimed_(session.workspace().staging, session.workspace().tuning, KeyEnding::plain) {
    for (const Field& field : fields_) {
      if (!contains(key_, field.id) && Schema{rows.fields()}.find(field.name) != nullptr) updated_.push_back(field);
    }
  }

  EditCounts run(RowSource& rows) {
    // The old rows are read anyway, and whoever asks for the changes then need not find them again.
    if (replaces_rows()) writer_.keep_whole_rows();
    RowPairing pairing(session_.workspace(), table_, pairing_request());
    add_source(rows, pairing);
    const RowIdSet paired = pairing.finish();
    if (options_.when_not_matched_by_source == WhenNotMatchedBySource::remove)
      erase(live_row_ids(session_.workspace(), table_) - paired);
    if (options_.when_matched == WhenMatched::remove) erase(paired);
    Change change = writer_.finish();
    if (RunPtr keys = claimed_.finish()) change.claim = {key_, std::move(keys)};
    const ChangePtr added = session_.writable_transaction().add_change(writer_.target().name, std::move(change));
    return {added->inserted(), added->patched, added->deleted};
  }

 private:
  bool inserts() const { return options_.when_not_matched == WhenNotMatched::insert; }
  bool updates() const { return options_.when_matched == WhenMatched::update && !updated_.empty(); }
  bool replaces_rows() const { return updates() && updated_.size() + key_.size() == fields_.size(); }
  const Fields& compared_fields() const { return replaces_rows() ? fields_ : updated_; }

  PairingRequest pairing_request() {
    PairingRequest request{.key = key_, .types = types_of(source_fields_), .read = compared_fields()};
    if (inserts()) request.unpaired = [this](DataChunk& given) { insert(given); };
    if (updates()) request.paired = [this](DataChunk& given, DataChunk& old) { patch(given, old); };
    // An inserted primary key claims itself.
    if (key_ != table_.schema->unique_key() || !inserts()) {
      request.missing_key = [this](ByteView key) { claimed_.add({key, {}, 1}); };
    }
    return request;
  }

  void add_source(RowSource& rows, RowPairing& pairing) {
    ColumnMatcher matcher(session_.user_connection().context(), rows.fields(), fields_, writer_.target().name);
    const std::optional<idx_t> absences = Absences(rows.fields()).position();
    while (DataChunk* given = rows.next()) {
      BorrowedChunk chunk(matcher.match(*given), fields_.size());
      if (absences) chunk.add(given->data[*absences]);
      pairing.add(chunk, positions_of(key_, fields_));
    }
  }

  void insert(DataChunk& given) {
    BorrowedChunk rows(given, fields_.size());
    writer_.insert(rows);
  }

  void patch(DataChunk& given, DataChunk& old) {
    BorrowedChunk patches(old.size());
    for (const idx_t column : positions_of(ids_of(compared_fields()), fields_)) {
      Vector& stored = old.data[patches.ColumnCount()];
      if (contains(key_, fields_[column].id)) {
        // A key keeps its spelling.
        patches.add(stored);
      } else if (const bool* absent = absences_.of(given, fields_[column].name)) {
        patches.data.push_back(choose_rows(absent, stored, given.data[column], old.size()));
      } else {
        patches.add(given.data[column]);
      }
    }
    patches.add(old.data.back());
    replaces_rows() ? writer_.replace_rows(patches, old) : writer_.patch_differences(updated_, patches, old);
  }

  void erase(const RowIdSet& ids) {
    ids.for_each(0, UINT64_MAX, [&](RowId id) { writer_.erase(&id, 1); });
  }

  Session& session_;
  const MergeOptions& options_;
  ChangeWriter writer_;
  const TableVersion& table_;
  const Fields& fields_;
  FieldIds key_;
  Fields updated_;
  /// What each sorted row of the data is made of.
  Fields source_fields_;
  Absences absences_;
  RunWriter claimed_;
};

}  // namespace

EditCounts merge_rows(Session& session, const std::string& name, RowSource& rows, const std::vector<std::string>& on,
                      const MergeOptions& options) {
  resolve_open_types(session, name, rows.fields());
  return RowMerge(session, name, rows, on, options).run(rows);
}

}  // namespace lakelet
