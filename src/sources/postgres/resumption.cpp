#include "sources/postgres/resumption.h"

namespace lakelet {
namespace {

std::string find_reason_in_settings(const Relation* stored, const Source& wanted, const postgres::TableShape& shape) {
  const Source* old = stored != nullptr ? stored->source.get() : nullptr;
  if (old == nullptr || !old->outside) return "first read";
  if (old->kind != wanted.kind || old->outside->table_id != shape.table_id) return "it is another table than before";
  for (const char* setting : {"values", "pk"}) {
    if (old->settings.at(setting) != wanted.settings.at(setting)) return "its settings changed";
  }
  return "";
}

std::string find_reason_in_slot(const ReadingNote& note, postgres::Lsn place, const std::string& slot,
                                const postgres::SlotState& state) {
  if (note.slot.empty()) return "only main can start to follow the server's log";
  if (note.slot != slot) return "the lake has been moved or copied";
  if (!state.fault.empty()) return state.fault;
  if (state.mark_of(note.table) != note.published || !state.ledger.tables.contains(note.table))
    return "it has not been published all the while";
  if (place < state.ledger.tables.at(note.table)) return "the slot has moved past changes that this version lacks";
  return "";
}

}  // namespace

Resumption find_resumption(const Relation* stored, const Source& wanted, const postgres::TableShape& shape,
                           const std::string& slot, const postgres::SlotState& state) {
  if (std::string reason = find_reason_in_settings(stored, wanted, shape); !reason.empty()) return {{reason}};
  const OutsidePosition& position = *stored->source->outside;
  const ReadingNote note = ReadingNote::of(position);
  if (std::string reason = find_reason_in_slot(note, position.version, slot, state); !reason.empty()) return {{reason}};
  return {postgres::compare_shapes(note.shape, shape), position.version,
          position.version == state.ledger.tables.at(shape.id)};
}

std::vector<postgres::TableShape> read_source_shapes(postgres::Server& server, ClientContext& context,
                                                     const DeclaredSources& sources, postgres::LeafSizes sizes) {
  std::vector<postgres::WantedTable> tables;
  for (const auto& [name, source] : sources) tables.push_back(remembered_postgres_source(source)->table());
  return postgres::read_shapes(server, context, tables, sizes);
}

}  // namespace lakelet
