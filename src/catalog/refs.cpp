#include "catalog/refs.h"

#include <utf8proc_wrapper.hpp>

#include "catalog/history.h"

namespace lakelet {
namespace {

const char* word_for(bool is_tag) { return is_tag ? "tag" : "branch"; }

void check_name(const std::string& name, bool is_tag) {
  constexpr std::size_t most_bytes = 255;
  const auto is_forbidden = [](unsigned char letter) { return letter < ' ' || letter == 0x7F; };
  if (name.empty() || name.size() > most_bytes || std::ranges::any_of(name, is_forbidden) ||
      !duckdb::Utf8Proc::IsValid(name.data(), name.size())) {
    throw InvalidInputError(fmt::format("{:?} cannot be the name of a {}", name, word_for(is_tag)),
                            "use 1 to 255 bytes with no control character");
  }
}

/// State that no head holds may be collected at any moment, so a new ref must not refer to it.
SnapshotPtr without_stale_state(const Snapshot& start, const Snapshot* head) {
  auto snapshot = std::make_shared<Snapshot>(start);
  for (auto& [name, relation] : snapshot->relations) {
    const Relation* current = head != nullptr ? head->find(name) : nullptr;
    if (!relation.view || (current != nullptr && current->version == relation.version)) continue;
    View view = *relation.view;
    for (Index& index : view.state) {
      view.has_state = view.has_state && index.empty();
      index.clear();
    }
    relation.view = std::make_shared<const View>(std::move(view));
  }
  return snapshot;
}

}  // namespace

void create_ref(Log& log, RefKind kind, const std::string& name, std::optional<Version> version) {
  const bool is_tag = kind == RefKind::tag;
  check_name(name, is_tag);
  log.append([&](const LakeState& lake) {
    if (const auto taken = lake.refs.find(name); taken != lake.refs.end()) {
      throw InvalidInputError(fmt::format("there is already a {} named {}", word_for(taken->second.is_tag), name),
                              "choose another name, or drop it first");
    }
    const Ref& own = log.own_ref(lake);
    const SnapshotPtr start = version ? snapshot_at(log, lake, own, {version}) : own.head;
    Ref ref{lake.version + 1, is_tag, own.ancestors, without_stale_state(*start, is_tag ? nullptr : own.head.get())};
    ref.ancestors.insert(ref.ancestors.begin(), {own.id, start->version});
    return Proposal{.operation = fmt::format("create {}", word_for(is_tag)), .refs = {{name, std::move(ref)}}};
  });
}

// No user can give a tag a name with a control character.
std::string pin_name(const Ref& branch, const Ref::Pin& pin) {
  const CommitId wanted = commit_at(branch, pin.version);
  const std::string time = pin.time ? fmt::format(" at {}", pin.time->time_since_epoch().count()) : "";
  return fmt::format("\tversion {} of branch {}{}", wanted.version, wanted.branch, time);
}

Ref make_pin(Log& log, const LakeState& lake, const Ref& branch, const Ref::Pin& pin) {
  const CommitId wanted = commit_at(branch, pin.version);
  const SnapshotPtr start = snapshot_at(log, lake, branch, pin.time ? AsOf{.timestamp = pin.time} : AsOf{pin.version});
  return {lake.version + 1, true, {{wanted.branch, wanted.version}}, without_stale_state(*start, nullptr), pin};
}

void drop_ref(Log& log, RefKind kind, const std::string& name) {
  log.append([&](const LakeState& lake) {
    const Ref& ref = ref_named(lake, kind, name);
    if (name == main_branch) throw InvalidInputError("the branch main cannot be dropped", "drop its tables instead");
    if (name == log.branch()) {
      throw InvalidInputError(fmt::format("the lake is open on the branch {}", name), "drop it from another branch");
    }
    return Proposal{.operation = fmt::format("drop {}", word_for(ref.is_tag)), .refs = {{name, std::nullopt}}};
  });
}

std::vector<std::string> list_refs(const LakeState& lake, RefKind kind) {
  std::vector<std::string> names;
  for (const auto& [name, ref] : lake.refs) {
    if (ref.is_tag == (kind == RefKind::tag) && !ref.pin) names.push_back(name);
  }
  return names;
}

const Ref& ref_named(const LakeState& lake, RefKind kind, const std::string& name) {
  const auto found = lake.refs.find(name);
  if (found != lake.refs.end() && found->second.is_tag == (kind == RefKind::tag) && !found->second.pin)
    return found->second;
  const std::vector<std::string> names = list_refs(lake, kind);
  throw NotFoundError(fmt::format("there is no {} named {}", word_for(kind == RefKind::tag), name),
                      names.empty() ? "the lake has none" : fmt::format("the lake has {}", fmt::join(names, ", ")));
}

}  // namespace lakelet
