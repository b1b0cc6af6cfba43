#include "catalog/recovery.h"

#include "catalog/contention.h"
#include "catalog/json/writes_json.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

Publication read_transaction(ObjectStore& store, const Receipt& receipt, const SnapshotPtr& base) {
  const Json& json = receipt.contents;
  const auto own_objects = json.at("objects").get<std::set<std::string>>();
  const TableDecoder decoder([&](Extent extent) -> Extent {
    if (own_objects.contains(extent.key))
      extent.staged = std::make_shared<Staged>(store, extent.key, receipt.parent, nullptr);
    if (!extent.key.empty()) return extent;
    ByteBuffer piece;
    piece.append(ByteView(receipt.payload).substr(extent.offset, extent.size_bytes));
    return {"", 0, extent.size_bytes, std::make_shared<Staged>(std::move(piece))};
  });

  Publication work{
      json.at("operation"), std::nullopt, receipt.write_id, base, receipt.parent, decode_writes(json, *base, decoder)};
  if (json.contains("message")) work.message = json.at("message").get<std::string>();
  return work;
}

/// Runs `look`, which reads the slots from `first` on. What they held is lost if the floor has passed them.
void above_floor(Log& log, const Receipt& receipt, Version first, const std::function<void()>& look) {
  std::exception_ptr damage;
  try {
    look();
  } catch (const CorruptDataError&) {
    damage = std::current_exception();
  }
  if (log.floor() > std::max<Version>(first, 1)) {
    throw AmbiguousCommitError(
        fmt::format("cannot tell whether that commit happened: the log after version {} has been deleted",
                    receipt.parent),
        "look at the rows to see whether the write happened, before you repeat it", receipt.text);
  }
  if (damage) std::rethrow_exception(damage);
}

/// Looks for the receipt's write id among the commits after its parent.
class Search {
 public:
  Search(Log& log, const Receipt& receipt) : log_(log), receipt_(receipt), searched_(receipt.parent) {}

  std::optional<Version> up_to(const LakeState& lake) {
    if (found_ || searched_ >= lake.version) return found_;
    above_floor(log_, receipt_, searched_ + 1, [&] {
      while (!found_ && searched_ < lake.version) {
        if (!has_write_id(log_.store(), commit_key(++searched_), receipt_.write_id)) continue;
        log_.store().confirm(commit_key(searched_));
        found_ = searched_;
      }
    });
    return found_;
  }

 private:
  Log& log_;
  const Receipt& receipt_;
  Version searched_;
  std::optional<Version> found_;
};

void try_same_slot(Log& log, const Receipt& receipt, const LakeState& parent) {
  Attempt attempt{receipt.contents, {}, receipt.write_id};
  ByteBuffer piece;
  piece.append(receipt.payload);
  attempt.payload.add({"", 0, receipt.payload.size(), std::make_shared<Staged>(std::move(piece))});
  log.try_append(attempt, parent);
}

}  // namespace

Json describe_transaction(const Publication& publication, Payload& payload) {
  const TableEncoder encoder(payload, pending_version, first_provisional_row_id);
  Json json = encode_writes(publication.writes, *publication.base, encoder);
  json["operation"] = publication.operation;
  if (publication.message) json["message"] = *publication.message;
  json["objects"] = Json::array();
  for (const auto& object : payload.objects()) json["objects"].push_back(object->key());
  return json;
}

Version recover_write(Workspace& workspace, Log& log, const Environment& environment, const Receipt& receipt) {
  const LakePtr lake = log.latest();
  // A lake that is created by its first commit has no record to be known by.
  bool is_own = receipt.parent_write_id.empty();
  above_floor(log, receipt, receipt.parent, [&] {
    is_own = is_own || has_write_id(log.store(), commit_key(receipt.parent), receipt.parent_write_id);
  });
  if (!is_own) {
    throw InvalidInputError(fmt::format("the receipt is not from the lake at {}", log.store().address("")),
                            "open the lake that the write was meant for");
  }
  Search search(log, receipt);
  if (const std::optional<Version> version = search.up_to(*lake)) return *version;
  if (receipt.branch != log.branch()) {
    throw InvalidInputError(fmt::format("the receipt is for the branch {}", receipt.branch),
                            "open the lake on that one");
  }
  const LakePtr parent = receipt.parent >= lake->retained_from ? log.state_at(receipt.parent) : nullptr;
  if (parent && receipt.is_transaction) {
    Publication work = read_transaction(log.store(), receipt, log.own_ref(*parent).head);
    work.has_landed = [&](const LakeState& latest) { return search.up_to(latest).has_value(); };
    Contention contention(log.store(), environment, workspace.cancellation);
    publish(workspace, log, contention, std::move(work));
  } else if (parent) {
    try_same_slot(log, receipt, *parent);
  }
  if (const std::optional<Version> version = search.up_to(*log.latest())) return *version;
  throw ConflictError("that commit did not happen, and the lake has moved on too far for it", "do the write again");
}

}  // namespace lakelet
