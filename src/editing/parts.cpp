#include "editing/parts.h"

#include "catalog/conflicts.h"
#include "catalog/json/writes_json.h"
#include "catalog/parcels.h"
#include "editing/row_edits.h"
#include "query/definitions.h"

namespace lakelet {
namespace {

constexpr int part_format = 1;

WrittenPart read_part(Session& session, const std::string& text) {
  const Json json = parse_json_or_null(text);
  if (!json.is_object() || json.value("part", Json()) != part_format) {
    throw InvalidInputError("that is not a part of a write", "pass what write_part gave, in this release of Lakelet");
  }
  ObjectStore& store = session.database().store();
  const Json& objects = json.at("objects");
  if (!objects.empty() && !store.open(objects.front())) {
    throw StorageError(
        fmt::format("{}, which a part of this write has written, is not there", store.address(objects.front())),
        "write it again; every writer must reach this same lake, and garbage collection must leave it time");
  }
  WrittenPart part{{}, {}, json.at("lease")};
  Parcels(session.workspace().staging)
      .open(json, json.at("written_after"), nullptr, [&](const Json& contents, const TableDecoder& decoder) {
        part.schema = decoder.table(contents.at("table"), nullptr).schema;
        part.change = decode_pending_change(contents.at("change"), decoder);
      });
  return part;
}

bool part_fits(const Schema& written, const Schema& present) {
  return same_constraints(written, present) && written.layout.partition_by == present.layout.partition_by;
}

/// Returns false, and writes nothing, if the table no longer has the parts' columns.
bool add_parts(Session& session, const std::string& name, const std::vector<WrittenPart>& parts, bool overwrite) {
  const Relation* existing = session.snapshot().find(name);
  const SchemaPtr schema = existing != nullptr ? existing->table->schema : parts.front().schema;
  if (!std::ranges::all_of(parts, [&](const WrittenPart& part) { return part_fits(*part.schema, *schema); }))
    return false;
  create_table(session, name, *schema, IfExists::keep);
  const bool was_empty = user_write_target(session, name).table->row_count == 0;
  if (overwrite) delete_all_rows(session, name);

  const TablePtr before = session.snapshot().at(name).table;
  Index keys;
  std::uint64_t inserted = 0;
  for (const WrittenPart& part : parts) {
    Change change = renumbered(part.change, inserted);
    inserted += change.inserted();
    if (change.keys) keys.push_back(change.keys);
    // As in any overwrite of no rows: there is nothing else for another writer to conflict with.
    if (overwrite && was_empty) change.claim.emplace();
    session.writable_transaction().add_change(name, std::move(change));
  }
  if (const auto key = find_taken_key(session.workspace(), *before, keys)) throw_duplicate_key(*key, name);
  return true;
}

}  // namespace

std::string write_part(Session& session, const std::string& name, const SchemaPtr& schema, RowSource& rows,
                       const std::string& write_name) {
  session.database().check_writable();
  Staging& staging = session.workspace().staging;
  const auto lease_id = fingerprint(write_name);
  staging.join_lease(to_hex({lease_id.data(), lease_id.size()}));
  staging.lease()->renew();
  const auto empty = std::make_shared<const TableVersion>(TableVersion{.id = {}, .schema = schema});
  ChangeWriter writer(session.workspace(), {name, empty, std::nullopt});
  insert_rows(session, writer, rows);
  const Change change = writer.finish();
  Json part = Parcels(staging).give([&](const TableEncoder& encoder) {
    return Json{{"table", encoder.table(*empty, nullptr)}, {"change", encode_pending_change(change, encoder)}};
  });
  part["part"] = part_format;
  part["lease"] = staging.lease()->id();
  part["written_after"] = session.transaction().lake_version();
  return part.dump();
}

PartsCommit::PartsCommit(Session& session, std::string name, const std::vector<std::string>& texts,
                         PartsOptions options)
    : session_(session), name_(std::move(name)), options_(std::move(options)) {
  if (texts.empty())
    throw InvalidInputError("there are no parts to commit", "give at least one, which may have no rows");
  for (const std::string& text : texts) parts_.push_back(read_part(session, text));
}

void PartsCommit::write() {
  const std::optional<StreamBatch>& batch = options_.batch;
  const auto written = batch ? find_record(session_.snapshot().records.streams, batch->stream) : nullptr;
  if (written && written->last_batch >= batch->number) return;
  have_fitted_ = add_parts(session_, name_, parts_, options_.overwrite);
  if (batch && session_.transaction().has_writes())
    session_.writable_transaction().set_stream(batch->stream, {batch->number});
}

void PartsCommit::finish() {
  std::set<std::string> lease_ids;
  for (const WrittenPart& part : parts_) lease_ids.insert(part.lease_id);
  for (const std::string& id : lease_ids) session_.database().leases().join(id)->end();
  if (!have_fitted_) throw_conflict("changed the columns or indexes of " + name_);
}

}  // namespace lakelet
