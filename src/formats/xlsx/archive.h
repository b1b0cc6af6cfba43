// The zip archive that a workbook is, and the XML parts in it.
#pragma once

#include <expat.h>

#include <miniz.hpp>

#include "formats/source_file.h"

namespace lakelet::xlsx {

/// Receives the elements of an XML part. Names come without their namespace's prefix.
class XmlVisitor {
 public:
  class Attributes {
   public:
    explicit Attributes(const char** pairs) : pairs_(pairs) {}
    /// An attribute's value. Empty if the element lacks it.
    ByteView operator[](ByteView name) const;

   private:
    const char** pairs_;
  };

  virtual ~XmlVisitor() = default;

  virtual void open(ByteView name, const Attributes& attributes) = 0;
  /// `text` is what came since the last tag.
  virtual void close(ByteView /*name*/, const std::string& /*text*/) {}
};

class WorkbookArchive {
 public:
  WorkbookArchive(const SourceFile& file, Cancellation& cancellation);
  WorkbookArchive(const WorkbookArchive&) = delete;
  WorkbookArchive& operator=(const WorkbookArchive&) = delete;
  ~WorkbookArchive();

  bool has(const std::string& part) { return locate(part).has_value(); }
  /// Throws InvalidInputError about `problem`, or the storage's own error if a read has failed.
  [[noreturn]] void fail(const std::string& problem) const;

 private:
  friend class XmlPart;

  std::optional<unsigned> locate(std::string part);

  const SourceFile& file_;
  Cancellation& cancellation_;
  std::unique_ptr<ObjectReader> opened_;
  duckdb_miniz::mz_zip_archive zip_{};
  std::exception_ptr storage_error_;
};

/// Streams one part to a visitor. The archive and the visitor must outlive it.
class XmlPart {
 public:
  XmlPart(WorkbookArchive& archive, std::string name, XmlVisitor& visitor);
  XmlPart(const XmlPart&) = delete;
  XmlPart& operator=(const XmlPart&) = delete;

  /// Parses some more of the part. Returns false once all has been visited and its checksum has been checked.
  bool advance();
  void visit_all() {
    while (advance()) {
    }
  }

 private:
  /// An exception must not pass through Expat, which is C.
  template <class Work>
  static void handle(void* part, Work work) noexcept;

  WorkbookArchive& archive_;
  std::string name_;
  XmlVisitor& visitor_;
  std::unique_ptr<duckdb_miniz::mz_zip_reader_extract_iter_state,
                  decltype(&duckdb_miniz::mz_zip_reader_extract_iter_free)>
      bytes_;
  std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_;
  std::string text_;
  std::exception_ptr error_;
};

}  // namespace lakelet::xlsx
