// An entry's key is "f" and a file's name, "u" and the path of an undecided column, or "c" and a column whose files
// have shown decimal marks. A file's value is its size, modification time and change time as 64-bit integers, its
// 16-byte hash, and a byte each for racy and gone, and then its inode, unless that is not known. A column's value is
// its marks; an empty one means a comma and perhaps a point.
#include "sources/files/file_position.h"

#include "index/merging.h"
#include "index/sorter.h"

namespace lakelet {
namespace {

constexpr char file_mark = 'f';
constexpr char undecided_mark = 'u';
constexpr char decimal_mark = 'c';

Bytes encode(const FileRecord& record) {
  ByteBuffer out;
  out.append_fixed(record.content.stamp.size_bytes);
  out.append_fixed(record.content.stamp.modified_nanos);
  out.append_fixed(record.content.stamp.changed_nanos);
  out.append_fixed(record.content.hash);
  out.append_fixed(record.content.racy);
  out.append_fixed(record.gone);
  if (record.content.inode != 0) out.append_fixed(record.content.inode);
  return Bytes(out.view());
}

FileRecord decode(ByteView value) {
  const char* at = value.data();
  FileRecord record;
  record.content.stamp.size_bytes = read_fixed<std::uint64_t>(at);
  record.content.stamp.modified_nanos = read_fixed<std::int64_t>(at);
  record.content.stamp.changed_nanos = read_fixed<std::int64_t>(at);
  record.content.hash = read_fixed<std::array<char, 16>>(at);
  record.content.racy = read_fixed<bool>(at);
  record.gone = read_fixed<bool>(at);
  if (at != value.data() + value.size()) record.content.inode = read_fixed<std::uint64_t>(at);
  return record;
}

std::map<Bytes, Bytes> entries_of(const FilePosition& position) {
  std::map<Bytes, Bytes> entries;
  for (const auto& [name, record] : position.files) entries.emplace(file_mark + name, encode(record));
  for (const std::string& path : position.undecided) entries.emplace(undecided_mark + path, "");
  for (const auto& [name, marks] : position.decimal_marks) entries.emplace(decimal_mark + name, marks);
  return entries;
}

}  // namespace

FilePosition FilePosition::read(Workspace& workspace, const Index& index) {
  FilePosition position;
  IndexCursor cursor(workspace, index, MergeRule::latest);
  for (cursor.scan_all(); cursor.valid(); cursor.next()) {
    const Entry& entry = cursor.entry();
    if (entry.key[0] == file_mark) {
      position.files.emplace_hint(position.files.end(), entry.key.substr(1), decode(entry.value));
    } else if (entry.key[0] == decimal_mark) {
      position.decimal_marks.emplace(entry.key.substr(1), entry.value.empty() ? ".," : entry.value);
    } else {
      position.undecided.emplace(entry.key.substr(1));
    }
  }
  return position;
}

void FilePosition::write(Workspace& workspace, const FilePosition& earlier, Index& index) const {
  Sorter changes(workspace, MergeRule::latest);
  std::map<Bytes, Bytes> unmatched = entries_of(earlier);
  for (const auto& [key, value] : entries_of(*this)) {
    const auto before = unmatched.extract(key);
    if (before.empty() || before.mapped() != value) changes.add({key, value, 1});
  }
  for (const auto& [key, value] : unmatched) changes.add({key, {}, 0});
  add_run(workspace, index, MergeRule::latest, changes.write_run());
}

}  // namespace lakelet
