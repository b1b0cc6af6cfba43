#include "formats/xlsx/archive.h"

#include "formats/file_bytes.h"
#include "lakelet/error.h"

namespace lakelet::xlsx {
namespace {

namespace miniz = duckdb_miniz;

ByteView local_name(ByteView name) { return name.substr(name.find(':') + 1); }

}  // namespace

ByteView XmlVisitor::Attributes::operator[](ByteView name) const {
  for (const char* const* pair = pairs_; *pair != nullptr; pair += 2) {
    if (local_name(*pair) == name && !ByteView(*pair).starts_with("xmlns:")) return pair[1];
  }
  return {};
}

WorkbookArchive::WorkbookArchive(const SourceFile& file, Cancellation& cancellation)
    : file_(file), cancellation_(cancellation), opened_(file.open()) {
  zip_.m_pIO_opaque = this;
  zip_.m_pRead = [](void* opaque, miniz::mz_uint64 offset, void* out, std::size_t size_bytes) noexcept -> std::size_t {
    auto& self = *static_cast<WorkbookArchive*>(opaque);
    if (offset > self.file_.stamp.size_bytes || size_bytes > self.file_.stamp.size_bytes - offset) return 0;
    try {
      self.opened_->read(offset, size_bytes, static_cast<char*>(out));
      return size_bytes;
    } catch (const std::exception&) {
      self.storage_error_ = std::current_exception();
      return 0;
    }
  };
  if (miniz::mz_zip_reader_init(&zip_, file.stamp.size_bytes, 0) != 0) return;
  const char* kind = binary_kind(file);
  fail(kind == nullptr                       ? "it is not one; if it is text, give it the extension .csv"
       : ByteView(kind).starts_with("a zip") ? "it is cut short"
                                             : fmt::format("it is {}", kind));
}

WorkbookArchive::~WorkbookArchive() { miniz::mz_zip_reader_end(&zip_); }

std::optional<unsigned> WorkbookArchive::locate(std::string part) {
  // Some programs for Windows write the names with backslashes, and Excel opens their workbooks.
  for (const char separator : {'/', '\\'}) {
    std::ranges::replace(part, '/', separator);
    const int index = miniz::mz_zip_reader_locate_file(&zip_, part.c_str(), nullptr, 0);
    if (index >= 0) return index;
  }
  return std::nullopt;
}

void WorkbookArchive::fail(const std::string& problem) const {
  if (storage_error_) std::rethrow_exception(storage_error_);
  throw InvalidInputError(fmt::format("{} cannot be read as an Excel workbook: {}", file_.name, problem),
                          "save it again as .xlsx with no password, or wait until it is complete");
}

template <class Work>
void XmlPart::handle(void* part, Work work) noexcept {
  auto& self = *static_cast<XmlPart*>(part);
  try {
    if (!self.error_) work(self);
  } catch (...) {
    self.error_ = std::current_exception();
    XML_StopParser(self.parser_.get(), XML_FALSE);
  }
}

XmlPart::XmlPart(WorkbookArchive& archive, std::string name, XmlVisitor& visitor)
    : archive_(archive),
      name_(std::move(name)),
      visitor_(visitor),
      bytes_(nullptr, miniz::mz_zip_reader_extract_iter_free),
      parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  if (const auto index = archive.locate(name_))
    bytes_.reset(miniz::mz_zip_reader_extract_iter_new(&archive.zip_, *index, 0));
  if (!bytes_) archive.fail(name_ + " is missing or cannot be unpacked");
  if (!parser_) throw std::bad_alloc();
  XML_SetUserData(parser_.get(), this);
  XML_SetStartElementHandler(parser_.get(), [](void* part, const char* tag, const char** attributes) {
    handle(part, [&](XmlPart& self) {
      self.text_.clear();
      self.visitor_.open(local_name(tag), XmlVisitor::Attributes(attributes));
    });
  });
  XML_SetEndElementHandler(parser_.get(), [](void* part, const char* tag) {
    handle(part, [&](XmlPart& self) { self.visitor_.close(local_name(tag), self.text_); });
  });
  XML_SetCharacterDataHandler(parser_.get(), [](void* part, const char* text, int size) {
    handle(part, [&](XmlPart& self) {
      constexpr std::size_t most_text_bytes = 16 << 20;
      self.text_.append(text, static_cast<std::size_t>(size));
      if (self.text_.size() > most_text_bytes) self.archive_.fail(self.name_ + " has a text of over 16 MB");
    });
  });
  // No workbook has one, and its entities could expand without end.
  XML_SetStartDoctypeDeclHandler(parser_.get(), [](void* part, const char*, const char*, const char*, int) {
    handle(part, [](XmlPart& self) { self.archive_.fail(self.name_ + " has a DOCTYPE"); });
  });
}

bool XmlPart::advance() {
  if (!bytes_) return false;
  archive_.cancellation_.check();
  std::array<char, 32 << 10> piece;  // NOLINT(*-member-init): it is filled next.
  const std::size_t count = miniz::mz_zip_reader_extract_iter_read(bytes_.get(), piece.data(), piece.size());
  if (count == 0 && miniz::mz_zip_reader_extract_iter_free(bytes_.release()) == 0) archive_.fail(name_ + " is damaged");
  if (XML_Parse(parser_.get(), piece.data(), static_cast<int>(count), count == 0 ? 1 : 0) == XML_STATUS_OK)
    return count != 0;
  if (error_) std::rethrow_exception(error_);
  archive_.fail(fmt::format("{} is damaged: {}", name_, XML_ErrorString(XML_GetErrorCode(parser_.get()))));
}

}  // namespace lakelet::xlsx
