// The Parquet file of a sink: the view's rows, and a note in the footer that says which they are.
#pragma once

#include "connectors/bare_connection.h"
#include "lakelet/sink.h"
#include "store/object_store.h"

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
  /// `file` is null if there is none.
  SinkFile(std::shared_ptr<BareConnection> connection, std::shared_ptr<const ObjectReader> file);

  bool exists() const { return file_ != nullptr; }
  /// None unless a sink wrote it.
  const std::optional<SinkFileNote>& note() const { return note_; }
  /// In the types that they had when they were written. It needs a note.
  ArrowStream rows() const;

 private:
  std::shared_ptr<BareConnection> connection_;
  std::shared_ptr<const ObjectReader> file_;
  std::optional<SinkFileNote> note_;
  Fields fields_;
};

}  // namespace lakelet
