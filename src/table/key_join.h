// Joins incoming rows to a table's rows by key. Every kind of upsert is built on it, and takes three steps: `add` sorts
// the incoming rows, `drain` and `find` walk the key index with them, and `fetch` reads the stored rows that they met.
//
// Cost: a sort of the incoming rows, which spills, and a walk along the key index. A key that has no index is
//       first sorted into an index of its own. Only row groups with a fetched row are read.
#pragma once

#include "base/row_id_set.h"
#include "columnar/row_decoder.h"
#include "columnar/row_encoder.h"
#include "index/probes.h"
#include "index/scratch_runs.h"
#include "index/sorter.h"
#include "table/table_version.h"

namespace lakelet {

/// Encodes each row of a chunk twice: its key as the key index spells it, and its first `columns` columns exactly.
class KeyedRowEncoder {
 public:
  KeyedRowEncoder(DataChunk& rows, const std::vector<idx_t>& key_columns, idx_t columns)
      : keys_(rows, key_columns, Equality::sql),
        values_(rows, columns, Equality::exact),
        key_count_(key_columns.size()) {}

  /// Replaces what `key` and `values` held.
  void encode(idx_t row) {
    key.clear();
    keys_.encode(row, key);
    values.clear();
    values_.encode(row, values);
  }
  bool has_null_in_key(idx_t row) const {
    for (idx_t i = 0; i < key_count_; ++i) {
      if (keys_.column(i).is_null(row)) return true;
    }
    return false;
  }

  ByteBuffer key;
  ByteBuffer values;

 private:
  RowEncoder keys_;
  RowEncoder values_;
  idx_t key_count_;
};

class KeyJoin {
 public:
  /// Rows meet on the table's fields `key`. `table` must outlive the join.
  KeyJoin(Workspace& workspace, const TableVersion& table, FieldIds key);

  /// Adds an entry whose key is an encoded key and then any suffix. The weights of equal entries add up.
  void add(const Entry& entry) { by_key_.add(entry); }

  /// Calls `visit(key, suffix, entry)` for each entry that was added, in order.
  template <class Visit>
  void drain(Visit&& visit) {
    ProbeQueue queue(workspace_, open_index(), ProbeKind::key, [&](const Entry& entry) {
      const ByteView key = leading_values(entry.key, key_.size());
      visit(key, entry.key.substr(key.size()), entry);
    });
    by_key_.drain([&](const Entry& entry) {
      queue.add(entry, queue.is_active() ? leading_values(entry.key, key_.size()) : ByteView());
    });
    queue.flush();
  }

  /// Calls `visit(id)` for each stored row with that key, and says whether there was one. Call it once `drain` has
  /// begun, with ascending keys.
  template <class Visit>
  bool find(ByteView key, Visit&& visit) {
    index_->scan_key(key);
    if (!index_->valid()) return false;
    for (; index_->valid(); index_->next()) {
      if (by_pk_) by_pk_->scan_key(index_->entry().key.substr(key.size()));
      visit(row_id_of((by_pk_ ? by_pk_ : index_)->entry().key));
      if (is_unique_) break;
    }
    return true;
  }

  /// Keeps `payload`, which may spill, until the stored row `id` is fetched. Each row may have one.
  void attach(RowId id, ByteView payload) { by_id_.add({encode_id(id), payload, 1}); }
  /// Scans `fields` and the ids of the stored rows `ids`, each of which has a payload.
  void fetch(const RowIdSet& ids, const Fields& fields, const std::function<void(DataChunk& stored)>& visit);
  /// The payload of a row that `fetch` is visiting. It is good until the next call.
  ByteView payload_of(RowId id) {
    payloads_->scan_prefix(encode_id(id));
    return payloads_->entry().value;
  }

 private:
  /// Returns the runs that it has opened, if they are the table's own.
  Index open_index();
  Index build_index();
  ByteView encode_id(RowId id) {
    id_.clear();
    id_.append_big_endian(id);
    return id_.view();
  }

  Workspace& workspace_;
  const TableVersion& table_;
  FieldIds key_;
  bool is_unique_;
  ScratchWorkspace scratch_;
  Sorter by_key_;
  Sorter by_id_;
  std::optional<IndexCursor> index_;
  /// Set if the entries of `index_` end in primary keys, and not in row ids.
  std::optional<IndexCursor> by_pk_;
  std::optional<IndexCursor> payloads_;
  ByteBuffer id_;
};

}  // namespace lakelet
