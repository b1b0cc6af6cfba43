#include "sources/files/empty_files.h"

#include "formats/file_reader.h"
#include "formats/text_window.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

bool has_array_or_object(Workspace& workspace, const FileSettings& settings, const SourceFile& file) {
  TextWindow window(file, settings, workspace.cancellation);
  while (window.text().find_first_of("[{") == ByteView::npos) {
    if (window.is_last()) return false;
    window.extend();
  }
  return true;
}

}  // namespace

bool is_blank(Workspace& workspace, const FileSettings& settings, const SourceFile& file) {
  // A larger file is not surveyed a second time just to learn that it has something in it.
  constexpr std::uint64_t most_bytes = 256 << 10;
  if (file.stamp.size_bytes == 0) return true;
  if (file.stamp.size_bytes > most_bytes) return false;
  try {
    Notices ignored;
    return survey_file({workspace, settings}, file, ignored).members.empty() &&
           (file.format != FileFormat::json || !has_array_or_object(workspace, settings, file));
  } catch (const InvalidInputError&) {
    // It has content, and reading it with the source's other files tells whether that is at fault.
    return false;
  }
}

bool are_blank(Workspace& workspace, const FileSettings& settings, std::span<const SourceFile> files) {
  if (settings.mode == FileMode::latest && !files.empty()) files = files.last(1);
  return std::ranges::all_of(files, [&](const SourceFile& file) { return is_blank(workspace, settings, file); });
}

std::vector<std::string> skip_blank_files(Workspace& workspace, const FileSettings& settings,
                                          const FilePosition& position, std::vector<SourceFile>& files) {
  std::vector<std::string> names;
  if (!settings.keep_removed || (settings.allow_empty && settings.mode == FileMode::latest)) return names;
  const auto is_passed_over = [&](const SourceFile& file) {
    const auto known = position.files.find(file.name);
    const bool is_harmless = known == position.files.end()
                                 ? settings.mode != FileMode::latest
                                 : !known->second.gone && known->second.content.stamp == file.stamp;
    if (is_harmless || !is_blank(workspace, settings, file)) return false;
    names.push_back(file.name);
    return true;
  };
  if (settings.mode != FileMode::latest) {
    std::erase_if(files, is_passed_over);
  } else {
    while (!files.empty() && is_passed_over(files.back())) files.pop_back();
  }
  return names;
}

}  // namespace lakelet
