#include "project/project_text.h"

#include <utf8proc_wrapper.hpp>

#include "formats/text_window.h"
#include "lakelet/error.h"
#include "store/file.h"

namespace lakelet {

std::string read_project_text(const std::filesystem::path& folder, const std::string& name) {
  const std::optional<File> file = File::open(folder / name);
  if (!file)
    throw NotFoundError(name + " is gone, or is a link to something that is", "put it back, or delete the link");
  std::string bytes(file->size_bytes(), '\0');
  file->read(0, bytes.size(), bytes.data());
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    throw InvalidInputError(name + " is UTF-16 text, not UTF-8 text", "save it as UTF-8");
  }
  std::size_t offset = bytes.find('\0');
  if (offset != std::string::npos ||
      duckdb::Utf8Proc::Analyze(bytes.data(), bytes.size(), nullptr, &offset) == duckdb::UnicodeType::INVALID) {
    throw InvalidInputError(
        fmt::format("{}, line {}: the text is not UTF-8", name, 1 + count_line_ends(ByteView(bytes).substr(0, offset))),
        "save the file as UTF-8");
  }
  if (constexpr ByteView byte_order_mark = "\xEF\xBB\xBF"; bytes.starts_with(byte_order_mark))
    bytes.erase(0, byte_order_mark.size());
  std::string text = StringUtil::Replace(std::move(bytes), "\r\n", "\n");
  std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace lakelet
