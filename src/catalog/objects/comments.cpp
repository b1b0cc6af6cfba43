#include "catalog/objects/comments.h"

#include "catalog/pending_commit.h"

namespace lakelet {
namespace {

/// Only a column's name can hold this character, so the first one ends the subject's key.
constexpr char column_mark = '\t';

std::string comment_name(const CommentSubject& subject) {
  return subject.column ? subject.key + column_mark + *subject.column : subject.key;
}

}  // namespace

CommentSubject subject_of_comment(const std::string& comment_key) {
  const std::string name = split_key(comment_key).second;
  const std::size_t mark = name.find(column_mark);
  if (mark == std::string::npos) return {name};
  return {name.substr(0, mark), name.substr(mark + 1)};
}

bool has_subject(const Snapshot& snapshot, const CommentSubject& subject) {
  if (!has_key(snapshot, subject.key)) return false;
  const Relation* relation = subject.column ? snapshot.find(split_key(subject.key).second) : nullptr;
  return relation == nullptr || relation->table->schema->find(*subject.column) != nullptr;
}

std::optional<std::string> find_comment(const Snapshot& snapshot, const CommentSubject& subject) {
  const ObjectPtr comment = find_object(snapshot, ObjectKind::comment, comment_name(subject));
  return comment ? std::optional(comment->sql) : std::nullopt;
}

std::vector<ObjectPtr> comments_of(const Snapshot& snapshot, const std::string& key) {
  const Records<SqlObject>& objects = snapshot.records.objects;
  const std::string own = object_key(ObjectKind::comment, key);
  const std::string prefix = own + column_mark;
  std::vector<ObjectPtr> comments;
  if (ObjectPtr comment = find_record(objects, own)) comments.push_back(std::move(comment));
  for (auto at = objects.lower_bound(prefix);
       at != objects.end() && StringUtil::CIEquals(at->first.substr(0, prefix.size()), prefix); ++at) {
    comments.push_back(at->second);
  }
  return comments;
}

void set_comment(PendingCommit& transaction, const CommentSubject& subject, const std::optional<std::string>& text) {
  if (find_comment(transaction.snapshot(), subject) == text) return;
  SqlObject comment{ObjectKind::comment, comment_name(subject), text.value_or("")};
  comment.meaning = checksum(comment.sql) | 1U;
  const std::string key = comment.key();
  transaction.set_object(key, text ? std::make_shared<const SqlObject>(std::move(comment)) : nullptr);
}

void drop_comments(PendingCommit& transaction, const std::string& key) {
  for (const ObjectPtr& comment : comments_of(transaction.snapshot(), key))
    transaction.set_object(comment->key(), nullptr);
}

void copy_comments(PendingCommit& transaction, const std::vector<ObjectPtr>& comments, const std::string& key) {
  for (const ObjectPtr& comment : comments)
    set_comment(transaction, {key, subject_of_comment(comment->key()).column}, comment->sql);
}

void fit_column_comments(PendingCommit& transaction, const std::string& name, const Schema* earlier,
                         const Schema& schema) {
  const std::string key = relation_key(name);
  // Columns may have swapped names, so all comments leave their places before any takes a new one.
  std::map<std::string, std::string> moved;
  for (const ObjectPtr& comment : comments_of(transaction.snapshot(), key)) {
    const std::optional<std::string> column = subject_of_comment(comment->key()).column;
    if (!column) continue;
    const Field* old = earlier != nullptr ? earlier->find(*column) : nullptr;
    const Field* field = old != nullptr ? schema.find(old->id) : nullptr;
    if (field == nullptr) {
      // A column that is written anew keeps its name and gets another id.
      field = schema.find(*column);
      if (field != nullptr && old != nullptr && earlier->find(field->id) != nullptr) field = nullptr;
    }
    if (field != nullptr && field->name == *column) continue;
    transaction.set_object(comment->key(), nullptr);
    if (field != nullptr) moved.emplace(field->name, comment->sql);
  }
  for (const auto& [column, text] : moved) set_comment(transaction, {key, column}, text);
}

}  // namespace lakelet
