// The Parquet file of a sink: the view's rows, and a note in the footer that says which they are.
#pragma once

#include "connectors/bare_connection.h"
#include "lakelet/sink.h"
#include "store/object_store.h"

namespace lakelet {

struct SinkFileNote {
  Contract contract;
  /// An id that stays the same for as long as each write finds the last one's file.
  std::string table_id;
  /// The number of earlier writes with this `table_id`.
  OutsideVersion version = 0;
};

/// Streams `change.table` into `path`. Throws InvalidInputError for a value that Parquet cannot hold.
void write_sink_file(ClientContext& context, const std::string& path, const SinkChange& change,
                     const SinkFileNote& note);

/// The file that was at a sink's path at one moment, whoever wrote it. Copies share the open file.
class SinkFile {
 public:
  /// `file` is null if nothing is at the path.
  SinkFile(std::shared_ptr<BareConnection> connection, std::shared_ptr<const ObjectReader> file);

  bool exists() const { return file_ != nullptr; }
  /// The note in the file's footer. None unless a sink wrote the file.
  const std::optional<SinkFileNote>& note() const { return note_; }
  /// Gives the rows in the types that they had when they were written. The file must have a note.
  ArrowStream rows() const;

 private:
  std::shared_ptr<BareConnection> connection_;
  std::shared_ptr<const ObjectReader> file_;
  std::optional<SinkFileNote> note_;
  Fields fields_;
};

}  // namespace lakelet
