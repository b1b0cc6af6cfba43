// Tables, runs and changes as JSON in a record. docs/format.md describes the fields.
//
// A list is written against the list that it replaces: `[first, count]` stands for items kept from that one, so a
// record holds only what changed.
#pragma once

#include "catalog/record.h"
#include "store/staged.h"
#include "table/table_version.h"

namespace lakelet {

Json encode_time(Timestamp time);
Timestamp decode_time(const Json& json);
/// Decodes the mark of a step's run from the JSON of a table or a change.
std::optional<RunMark> decode_mark(const Json& holder);

/// Gives provisional row ids and `pending_version` their real values as it writes, and gathers the staged extents.
class TableEncoder {
 public:
  TableEncoder(Payload& payload, Version commit, RowId row_id_base)
      : payload_(payload), commit_(commit), row_id_base_(row_id_base) {}

  Version version(Version version) const { return version == pending_version ? commit_ : version; }
  /// Encodes what differs from `previous`, which may be null.
  Json table(const TableVersion& table, const TableVersion* previous) const;
  Json change(const Change& change) const;
  Json index(const Index& index, const Index& previous) const;
  Json checked(const CheckedExtent& checked) const;

 private:
  Json extent(const Extent& extent) const;
  Json id(const FragmentId& id) const;
  Json added_columns(const AddedColumns& columns) const;
  Json fragments(const Fragments& fragments, const Fragments& previous) const;
  Json fragment(const Fragment& fragment) const;
  Json run(const Run& run) const;

  Payload& payload_;
  Version commit_;
  RowId row_id_base_;
};

/// The inverse of TableEncoder. It turns offsets into the payload into extents of the record.
class TableDecoder {
 public:
  using Locate = std::function<Extent(Extent)>;

  explicit TableDecoder(const Record& record);
  /// Decodes metadata from outside a record, such as a parcel's. `locate` completes each extent.
  explicit TableDecoder(Locate locate) : locate_(std::move(locate)) {}

  TableVersion table(const Json& json, const TableVersion* previous) const;
  Change change(const Json& json) const;
  Index index(const Json& json, const Index& previous) const;
  CheckedExtent checked(const Json& json) const;

 private:
  Extent extent(const Json& json) const;
  Fragments fragments(const Json& json, const Fragments& previous) const;
  FragmentPtr fragment(const Json& json) const;
  AddedColumns added_columns(const Json& json) const;
  RunPtr run(const Json& json) const;

  Locate locate_;
};

}  // namespace lakelet
