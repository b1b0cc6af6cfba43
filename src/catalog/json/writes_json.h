// An open transaction's writes as JSON, so that another process can go on from them.
#pragma once

#include "catalog/json/table_json.h"
#include "catalog/writes.h"

namespace lakelet {

/// Encodes a change with the parts that matter only until it is committed: its blobs and its claim on keys.
Json encode_pending_change(const Change& change, const TableEncoder& encoder);
Change decode_pending_change(const Json& json, const TableDecoder& decoder);

/// Encodes only what differs from `base`. No write may be a `rewrite`.
Json encode_writes(const Writes& writes, const Snapshot& base, const TableEncoder& encoder);
Writes decode_writes(const Json& json, const Snapshot& base, const TableDecoder& decoder);

}  // namespace lakelet
