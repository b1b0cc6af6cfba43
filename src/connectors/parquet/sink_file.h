// The Parquet file of a sink: the view's rows, and a note in the footer that says which they are.
#pragma once

#include "connectors/bare_connection.h"
#include "connectors/parquet/file_replacement.h"
#include "lakelet/sink.h"

namespace lakelet {

struct SinkFileNote {
  Contract contract;
  /// The same for as long as each write finds the last one's file.
  std::string table_id;
  /// Counts those writes, from 0.
  OutsideVersion version = 0;
};

/// Streams `change.table` into `path`. InvalidInputError names a value that Parquet has no place for.
void write_sink_file(duckdb::ClientContext& context, const std::string& path, const SinkChange& change,
                     const SinkFileNote& note);

/// Whatever is at a path at one moment. Copies share the open file.
class SinkFile {
 public:
  SinkFile(std::shared_ptr<BareConnection> connection, const std::string& path);

  bool exists() const { return static_cast<bool>(*file_); }
  /// None unless a sink wrote it.
  const std::optional<SinkFileNote>& note() const { return note_; }
  /// In the types that they had when they were written. It needs a note.
  ArrowStream rows() const;

 private:
  std::shared_ptr<BareConnection> connection_;
  std::shared_ptr<const PinnedFile> file_;
  std::optional<SinkFileNote> note_;
  Fields fields_;
};

}  // namespace lakelet
