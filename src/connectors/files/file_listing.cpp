#include "connectors/files/file_listing.h"

#include <fnmatch.h>

#include <span>
#include <utf8proc_wrapper.hpp>

#include "lakelet/error.h"
#include "store/file.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;
using duckdb::StringUtil;
using Patterns = std::span<const std::string>;

std::optional<FileFormat> format_by_extension(const std::string& name) {
  fs::path path = StringUtil::Lower(name);
  if (path.extension() == ".gz") path = path.stem();
  const std::string extension = path.extension();
  if (extension == ".csv" || extension == ".tsv") return FileFormat::csv;
  if (extension == ".json" || extension == ".jsonl" || extension == ".ndjson") return FileFormat::json;
  if (extension == ".parquet" || extension == ".pq") return FileFormat::parquet;
  return std::nullopt;
}

bool is_documentation(const std::string& name) {
  const fs::path path = StringUtil::Lower(name);
  return path.extension() == ".md" || path.stem() == "readme" || path.stem() == "license";
}

std::optional<struct stat> status_of(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) == 0) return status;
  if (errno != ENOENT && errno != ENOTDIR) throw_file_error("read", path);
  return std::nullopt;
}

/// Hive writes a partition's name and value with percent escapes; a name that is not such text stays as it is.
std::string unescape(const std::string& text) {
  try {
    return StringUtil::URLDecode(text);
  } catch (const duckdb::InvalidInputException&) {
    return text;
  }
}

class Lister {
 public:
  Lister(const FileSettings& settings, const fs::path& project, const std::string& lake, Cancellation& cancellation)
      : settings_(settings), project_(project), lake_(status_of(lake)), cancellation_(cancellation) {}

  FileListing list() {
    // Whatever exists is taken literally, so a name may hold any character.
    std::vector<std::string> patterns;
    root_ = (project_ / settings_.path).lexically_normal();
    if (!root_.has_filename()) root_ = root_.parent_path();
    const bool is_glob = settings_.path.find_first_of("*?") != std::string::npos;
    while (is_glob && !status_of(root_) && name_of(root_).find_first_of("*?[") != std::string::npos) {
      patterns.insert(patterns.begin(), root_.filename());
      root_ = root_.parent_path();
    }
    const auto status = status_of(root_);
    if (!status) {
      throw NotFoundError(fmt::format("{}: there is no file or folder {}", settings_.origin("path"), name_of(root_)),
                          project_.empty() ? "put it there, or add the source again with another path"
                                           : fmt::format("put it back, or fix path in {}; it starts at {}",
                                                         settings_.section(), project_.string()));
    }
    if (S_ISDIR(status->st_mode)) {
      walk(root_, *status, patterns);
    } else if (patterns.empty()) {
      add_named_file(*status);
    }
    for (auto& [name, file] : files_) listing_.files.push_back(std::move(file));
    listing_.skipped.assign(skipped_.begin(), skipped_.end());
    return std::move(listing_);
  }

 private:
  static bool same_file(const struct stat& a, const struct stat& b) {
    return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
  }

  std::string name_of(const fs::path& path) const {
    if (project_.empty()) return path;
    const std::string relative = path.lexically_relative(project_);
    return fs::path(settings_.path).is_absolute() && relative.starts_with("..") ? path.string() : relative;
  }

  /// With no patterns left, everything in the folder counts.
  void walk(const fs::path& folder, const struct stat& status, Patterns patterns) {
    const auto is_this = [&](const struct stat& other) { return same_file(other, status); };
    if ((lake_ && is_this(*lake_)) || std::ranges::any_of(ancestors_, is_this)) return;
    ancestors_.push_back(status);
    std::error_code problem;
    for (fs::directory_iterator at(folder, problem); !problem && at != fs::directory_iterator();
         at.increment(problem)) {
      cancellation_.check();
      const std::string name = at->path().filename();
      if (name == "_delta_log" || name.ends_with(".metadata.json")) refuse_table(at->path());
      if (!is_scratch_file(name)) visit(at->path(), patterns);
    }
    if (problem) {
      errno = problem.value();
      throw_file_error("list", folder);
    }
    ancestors_.pop_back();
  }

  void visit(const fs::path& path, Patterns patterns) {
    const std::string name = path.filename();
    const bool any_depth = !patterns.empty() && patterns[0] == "**";
    if (any_depth) {
      visit(path, patterns.subspan(1));
    } else if (!patterns.empty() && name != patterns[0] && fnmatch(patterns[0].c_str(), name.c_str(), 0) != 0) {
      return;
    }
    const Patterns rest = patterns.empty() || any_depth ? patterns : patterns.subspan(1);
    const auto status = status_of(path);
    if (!status) {
      if (!fs::is_symlink(path)) return;
      throw NotFoundError(fmt::format("{} is a link to something that is not there", name_of(path)),
                          "put that back, or delete the link");
    }
    const bool is_folder = S_ISDIR(status->st_mode);
    if (!is_folder && !rest.empty()) return;
    // Spark and Hive keep their markers and unfinished output under such names.
    if (name.starts_with('_') && name.find('=') == std::string::npos) {
      if (is_folder ? name != "_temporary" : format_by_extension(name).has_value()) skipped_.insert(name_of(path));
    } else if (is_folder) {
      walk(path, *status, rest);
    } else {
      add_found_file(path, *status);
    }
  }

  [[noreturn]] void refuse_table(const fs::path& evidence) const {
    throw UnsupportedError(
        fmt::format("{}: {} belongs to {} table, whose files also hold rows that were deleted",
                    settings_.origin("path"), name_of(evidence),
                    evidence.filename() == "_delta_log" ? "a Delta" : "an Iceberg"),
        "read that table as a Delta or an Iceberg source, or narrow the path so that it is left out");
  }

  void add_named_file(const struct stat& status) {
    const auto format = settings_.format ? settings_.format : format_by_extension(root_.filename());
    if (!S_ISREG(status.st_mode)) {
      throw InvalidInputError(fmt::format("{}: {} is not a regular file", settings_.origin("path"), name_of(root_)),
                              "save its data to a file first");
    }
    if (!format) {
      throw InvalidInputError(
          fmt::format("{}: the name of {} does not say that it is CSV, JSON or Parquet", settings_.origin("path"),
                      name_of(root_)),
          fmt::format(R"(save it as one of those, or set format = "csv", "json" or "parquet" in {})",
                      settings_.section()));
    }
    add(root_, status, *format);
  }

  void add_found_file(const fs::path& path, const struct stat& status) {
    const auto named = format_by_extension(path.filename());
    if (!named && is_documentation(path.filename())) return;
    const auto format = settings_.format ? settings_.format : named;
    if (format && named.value_or(*format) == *format && S_ISREG(status.st_mode)) {
      add(path, status, *format);
    } else {
      skipped_.insert(name_of(path));
    }
  }

  void add(const fs::path& path, const struct stat& status, FileFormat format) {
    SourceFile file{name_of(path), path, format, FileStamp::of(status)};
    if (!duckdb::Utf8Proc::IsValid(file.name.data(), file.name.size())) {
      throw InvalidInputError(fmt::format("the name of the file {:?} is not UTF-8", file.name), "rename it");
    }
    for (const fs::path& folder : path.parent_path().lexically_relative(root_)) {
      const std::string& name = folder.native();
      const std::size_t mark = name.find('=');
      if (!settings_.hive_partitioning || mark == 0 || mark == std::string::npos) continue;
      const std::string value = unescape(name.substr(mark + 1));
      file.partitions.emplace_back(unescape(name.substr(0, mark)),
                                   value == "__HIVE_DEFAULT_PARTITION__" || value == "NULL" ? "" : value);
    }
    files_.emplace(file.name, file);
  }

  const FileSettings& settings_;
  const fs::path& project_;
  std::optional<struct stat> lake_;
  Cancellation& cancellation_;
  fs::path root_;
  /// A link can lead back to one of them.
  std::vector<struct stat> ancestors_;
  /// A glob can reach a file in several ways.
  std::map<std::string, SourceFile> files_;
  std::set<std::string> skipped_;
  FileListing listing_;
};

}  // namespace

bool is_scratch_file(const std::string& name) {
  const std::string lower = StringUtil::Lower(name);
  const auto endings = {"~",     ".bak",     ".orig",       ".swp",      ".tmp",      ".temp",
                        ".part", ".partial", ".crdownload", ".download", "._copying_"};
  return name.starts_with('.') || name.starts_with("~$") || (name.starts_with('#') && name.ends_with('#')) ||
         lower == "thumbs.db" || lower == "desktop.ini" || name == "__MACOSX" || name == "__pycache__" ||
         std::ranges::any_of(endings, [&](const char* ending) { return lower.ends_with(ending); });
}

FileListing list_files(const FileSettings& settings, const fs::path& project, const std::string& lake,
                       Cancellation& cancellation) {
  return Lister(settings, project, lake, cancellation).list();
}

}  // namespace lakelet
