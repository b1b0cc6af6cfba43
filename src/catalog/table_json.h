// Tables, runs and changes as JSON in a record. docs/format.md describes the fields.
//
// A list is written against the list that it replaces: `[first, count]` stands for items kept from that one, so a
// record holds only what changed.
#pragma once

#include "catalog/record.h"
#include "table/table_version.h"

namespace lakelet {

/// Gives provisional row ids and `pending_version` their real values as it writes.
class TableEncoder {
 public:
  TableEncoder(Version commit, RowId row_id_base) : commit_(commit), row_id_base_(row_id_base) {}

  Version version(Version version) const { return version == pending_version ? commit_ : version; }
  /// `previous` may be null.
  Json table(const TableVersion& table, const TableVersion* previous) const;
  Json change(const Change& change) const;
  Json index(const Index& index, const Index& previous) const;
  static Json checked(const CheckedExtent& checked);

 private:
  Json fragments(const Fragments& fragments, const Fragments& previous) const;
  Json fragment(const Fragment& fragment) const;
  Json run(const Run& run) const;

  Version commit_;
  RowId row_id_base_;
};

/// Points the extents of the record's payload at the record as it reads.
class TableDecoder {
 public:
  explicit TableDecoder(const Record& record) : record_(record) {}

  TableVersion table(const Json& json, const TableVersion* previous) const;
  Change change(const Json& json) const;
  Index index(const Json& json, const Index& previous) const;
  CheckedExtent checked(const Json& json) const;

 private:
  Extent extent(const Json& json) const;
  Fragments fragments(const Json& json, const Fragments& previous) const;
  FragmentPtr fragment(const Json& json) const;
  RunPtr run(const Json& json) const;

  const Record& record_;
};

}  // namespace lakelet
