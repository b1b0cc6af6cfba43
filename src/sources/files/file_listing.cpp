#include "sources/files/file_listing.h"

#include <fnmatch.h>

#include <span>
#include <utf8proc_wrapper.hpp>

#include "base/uri.h"
#include "connectors/attaching.h"
#include "lakelet/error.h"

namespace lakelet {
namespace {

namespace fs = std::filesystem;
using Kind = TreeEntry::Kind;
using Patterns = std::span<const std::string>;

std::optional<FileFormat> format_by_extension(const std::string& name) {
  fs::path path = StringUtil::Lower(name);
  if (path.extension() == ".gz" || path.extension() == ".zst" || path.extension() == ".zstd") path = path.stem();
  const std::string extension = path.extension();
  if (extension == ".csv" || extension == ".tsv") return FileFormat::csv;
  if (extension == ".json" || extension == ".jsonl" || extension == ".ndjson") return FileFormat::json;
  if (extension == ".xlsx" || extension == ".xlsm") return FileFormat::xlsx;
  if (extension == ".parquet" || extension == ".pq") return FileFormat::parquet;
  return std::nullopt;
}

bool is_documentation(const std::string& name) {
  const fs::path path = StringUtil::Lower(name);
  return path.extension() == ".md" || path.stem() == "readme" || path.stem() == "license";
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
  Lister(const FileSettings& settings, const fs::path& project, const std::string& lake, const StorageOptions& options,
         Cancellation& cancellation)
      : settings_(settings),
        format_(parse_file_format(settings.reading.format)),
        project_(project),
        tree_(Storage::of(settings.path, options)),
        lake_(tree_->identity_of(lake)),
        cancellation_(cancellation) {}

  FileListing list() {
    // Whatever exists is taken literally, so a name may hold any character.
    std::vector<std::string> patterns;
    root_ = (project_ / tree_->path_of(settings_.path)).lexically_normal();
    if (!root_.has_filename()) root_ = root_.parent_path();
    const bool is_glob = settings_.path.find_first_of("*?") != std::string::npos;
    while (is_glob && !tree_->find(root_) && name_of(root_).find_first_of("*?[") != std::string::npos) {
      patterns.insert(patterns.begin(), root_.filename());
      root_ = root_.parent_path();
    }
    const std::optional<TreeEntry> entry = tree_->find(root_);
    // In a bucket, a folder goes with its last file.
    if (!entry && is_uri(settings_.path) && (settings_.allow_empty || settings_.keep_removed)) return {};
    if (!entry || entry->kind == Kind::broken_link) {
      throw NotFoundError(
          fmt::format("{}: there is no file or folder {}", settings_.origin("path"), name_of(root_)),
          settings_.place != SettingsPlace::project
              ? "put it there, or give another path"
              : fmt::format("put it back, or fix path in {}; it starts at {}", settings_.section(), project_.string()));
    }
    if (entry->kind == Kind::folder) {
      walk(root_, *entry, patterns);
    } else if (patterns.empty()) {
      add_named_file(*entry);
    }
    for (auto& [name, file] : files_) listing_.files.push_back(std::move(file));
    listing_.skipped.assign(skipped_.begin(), skipped_.end());
    return std::move(listing_);
  }

 private:
  std::string name_of(const fs::path& path) const {
    if (project_.empty() || is_uri(settings_.path)) return tree_->address_of(path);
    const std::string relative = path.lexically_relative(project_);
    return fs::path(settings_.path).is_absolute() && relative.starts_with("..") ? path.string() : relative;
  }

  /// With no patterns left, everything in the folder counts.
  void walk(const fs::path& folder, const TreeEntry& entry, Patterns patterns) {
    if (entry.identity == lake_ || std::ranges::count(ancestors_, entry.identity) != 0) return;
    ancestors_.push_back(entry.identity);
    for (const std::string& name : tree_->names_in(folder)) {
      cancellation_.check();
      if (name == "_delta_log" || name.ends_with(".metadata.json")) refuse_table(folder / name);
      if (!is_scratch_file(name)) visit(folder / name, patterns);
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
    const std::optional<TreeEntry> entry = tree_->find(path);
    if (!entry) return;
    if (entry->kind == Kind::broken_link) {
      throw NotFoundError(fmt::format("{} is a link to something that is not there", name_of(path)),
                          "put that back, or delete the link");
    }
    const bool is_folder = entry->kind == Kind::folder;
    if (!is_folder && !rest.empty()) return;
    // Spark and Hive keep their markers and unfinished output under such names.
    if (name.starts_with('_') && name.find('=') == std::string::npos) {
      if (is_folder ? name != "_temporary" : format_by_extension(name).has_value()) skipped_.insert(name_of(path));
    } else if (is_folder) {
      walk(path, *entry, rest);
    } else {
      add_found_file(path, *entry);
    }
  }

  [[noreturn]] void refuse_table(const fs::path& evidence) const {
    throw UnsupportedError(
        fmt::format("{}: {} belongs to {} table, whose files also hold rows that were deleted",
                    settings_.origin("path"), name_of(evidence),
                    evidence.filename() == "_delta_log" ? "a Delta" : "an Iceberg"),
        "read that table as a Delta or an Iceberg source, or narrow the path so that it is left out");
  }

  void add_named_file(const TreeEntry& entry) {
    const auto format = format_ ? format_ : format_by_extension(root_.filename());
    if (entry.kind != Kind::file) {
      throw InvalidInputError(fmt::format("{}: {} is not a regular file", settings_.origin("path"), name_of(root_)),
                              "save its data to a file first");
    }
    if (!format) {
      throw InvalidInputError(fmt::format("{}: the name of {} does not say that it is CSV, JSON, Excel or Parquet",
                                          settings_.origin("path"), name_of(root_)),
                              "save it as one of those, or " + settings_.advice({{"format", R"("csv")"}}));
    }
    add(root_, entry, *format);
  }

  void add_found_file(const fs::path& path, const TreeEntry& entry) {
    const auto named = format_by_extension(path.filename());
    if (!named && is_documentation(path.filename())) return;
    const auto format = format_ ? format_ : named;
    if (format && named.value_or(*format) == *format && entry.kind == Kind::file) {
      add(path, entry, *format);
    } else {
      skipped_.insert(name_of(path));
    }
  }

  void add(const fs::path& path, const TreeEntry& entry, FileFormat format) {
    SourceFile file{name_of(path), tree_, path, format, entry.stamp};
    if (!duckdb::Utf8Proc::IsValid(file.name.data(), file.name.size())) {
      throw InvalidInputError(fmt::format("the name of the file {:?} is not UTF-8", file.name), "rename it");
    }
    for (const fs::path& folder : path.parent_path().lexically_relative(root_)) {
      const std::string& name = folder.native();
      const std::size_t mark = name.find('=');
      if (!settings_.reading.hive_partitioning || mark == 0 || mark == std::string::npos) continue;
      const std::string value = unescape(name.substr(mark + 1));
      file.partitions.emplace_back(unescape(name.substr(0, mark)),
                                   value == "__HIVE_DEFAULT_PARTITION__" || value == "NULL" ? "" : value);
    }
    files_.emplace(file.name, file);
  }

  const FileSettings& settings_;
  std::optional<FileFormat> format_;
  const fs::path& project_;
  std::shared_ptr<Storage> tree_;
  std::string lake_;
  Cancellation& cancellation_;
  fs::path root_;
  /// The folders that are being walked. A link can lead back to one of them.
  std::vector<std::string> ancestors_;
  /// The files by name, since a glob can reach one in several ways.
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
                       const StorageOptions& options, Cancellation& cancellation) {
  return Lister(settings, project, lake, options, cancellation).list();
}

FileListing list_files(Session& session, const FileSettings& settings, const fs::path& project) {
  return list_files(settings, project, lake_address(session.database()), session.database().options().storage_options,
                    session.workspace().cancellation);
}

}  // namespace lakelet
