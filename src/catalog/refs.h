// Creating and dropping branches and tags. Each is a commit of the lake that moves no branch.
#pragma once

#include "catalog/log.h"

namespace lakelet {

enum class RefKind : std::uint8_t { branch, tag };

/// Creates a branch or a tag at a version of the log's own branch, by default its latest.
void create_ref(Log& log, RefKind kind, const std::string& name, std::optional<Version> version);
/// Makes the hidden tag that keeps a version of `branch` for a view, to be committed after `lake`. Throws NotFoundError
/// if the version has expired.
Ref make_pin(Log& log, const LakeState& lake, const Ref& branch, const Ref::Pin& pin);
std::string pin_name(const Ref& branch, const Ref::Pin& pin);
void drop_ref(Log& log, RefKind kind, const std::string& name);
std::vector<std::string> list_refs(const LakeState& lake, RefKind kind);
/// Throws NotFoundError, whose hint lists the refs of that kind, if none has the name.
const Ref& ref_named(const LakeState& lake, RefKind kind, const std::string& name);

}  // namespace lakelet
