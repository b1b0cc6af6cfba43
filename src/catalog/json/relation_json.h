// A table, view or source as JSON, written against the one that it replaces. docs/format.md describes the fields.
#pragma once

#include "catalog/json/table_json.h"
#include "catalog/snapshot.h"

namespace lakelet {

/// Encodes what differs from `previous`, the relation that it replaces, which may be null.
Json encode_relation(const Relation& relation, const Relation* previous, const TableEncoder& encoder);
Relation decode_relation(const std::string& name, const Json& json, const Relation* previous,
                         const TableDecoder& decoder);
/// Decodes a view's refresh, without its version and time. Returns nothing if the commit did not refresh the relation.
std::optional<RefreshInfo> decode_refresh(const Json& relation);

Json encode_view_state(const View& view, const View* previous, const TableEncoder& encoder);
Json encode_definition(const ViewDefinition& definition, const TableEncoder& encoder);
std::shared_ptr<const ViewDefinition> decode_definition(const Json& json, const TableDecoder& decoder);

}  // namespace lakelet
