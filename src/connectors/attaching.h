// Finds the object behind a source or a sink: the one that its user added, or one made from remembered settings.
#pragma once

#include "query/attachments.h"
#include "query/database.h"

namespace lakelet {

/// The kind of a source that is a user's own object.
constexpr const char* own_source_kind = "object";

/// Both make a connector from its settings, and throw UnsupportedError for a kind that this program does not have.
std::shared_ptr<VersionedSource> make_source(const Options& options, const ConnectorSettings& settings);
std::shared_ptr<Sink> make_sink(const Options& options, const ConnectorSettings& settings,
                                const StoredSinkOptions& sink_options);

/// Both give the attached connector, and first make it from the lake's settings if need be. They give null for a user's
/// own object that has not been added since the lake was opened.
AttachedByName<VersionedSource>::Pointer attached_source(Database& database, const Relation& relation);
AttachedByName<Sink>::Pointer attached_sink(Database& database, const std::string& name, const SinkRecord& record);
/// Makes a connector for a sink of any branch, without attaching it. Gives null if the sink is a user's own object.
AttachedByName<Sink>::Pointer remembered_sink(Database& database, const std::string& name, const SinkRecord& record);

/// Both give the record that a lake keeps of a connector, without its position.
Source describe_source(const VersionedSource& source, const SourceOptions& options);
SinkRecord describe_sink(Database& database, const Sink& sink, const std::string& view, bool from_project);

/// The lake's address with symbolic links resolved, so that it changes only if the lake is moved or copied.
std::string lake_address(Database& database);

/// The id of the branch that the lake is open on, as a sink's record has it.
Version branch_id(Database& database);

}  // namespace lakelet
