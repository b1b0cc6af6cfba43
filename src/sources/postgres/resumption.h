// Decides whether a source can go on from the slot, or needs a new copy.
#pragma once

#include "connectors/postgres/shape_changes.h"
#include "connectors/postgres/slot.h"
#include "sources/postgres/connection_sources.h"

namespace lakelet {

struct Resumption : postgres::ShapeChange {
  /// The place up to which the lake has the table.
  postgres::Lsn place = 0;
  /// Whether the ledger knows that place. If not, the log must show a transaction that ends there, or else it is not
  /// the log that the lake has read, as after the server was restored.
  bool is_vouched_for = false;
};

/// `stored` is the source as the lake has it, or null. `wanted` has the settings that it is to have.
Resumption find_resumption(const Relation* stored, const Source& wanted, const postgres::TableShape& shape,
                           const std::string& slot, const postgres::SlotState& state);

/// Describes the tables of the sources, in their order.
std::vector<postgres::TableShape> read_source_shapes(postgres::Server& server, ClientContext& context,
                                                     const DeclaredSources& sources,
                                                     postgres::LeafSizes sizes = postgres::LeafSizes::read);

}  // namespace lakelet
