// Comments. Each is an object of its own, so that setting one touches neither its subject nor any other comment.
#pragma once

#include "catalog/sql_object.h"

namespace lakelet {

class PendingCommit;

struct CommentSubject {
  /// The key of a relation, a plain view, a macro or a type.
  std::string key;
  std::optional<std::string> column{};

  /// What reports call it, such as "orders.amount".
  std::string name() const { return split_key(key).second + (column ? "." + *column : ""); }
};

CommentSubject subject_of_comment(const std::string& comment_key);
/// Whether the snapshot has the subject. The columns of a plain view are not known here, so it is taken to have any.
bool has_subject(const Snapshot& snapshot, const CommentSubject& subject);

std::optional<std::string> find_comment(const Snapshot& snapshot, const CommentSubject& subject);
/// The comments on the thing with that key, and on its columns.
std::vector<ObjectPtr> comments_of(const Snapshot& snapshot, const std::string& key);

/// An empty `text` drops the comment.
void set_comment(PendingCommit& transaction, const CommentSubject& subject, const std::optional<std::string>& text);
void drop_comments(PendingCommit& transaction, const std::string& key);
/// Puts the same comments on the thing with that key, and on its columns.
void copy_comments(PendingCommit& transaction, const std::vector<ObjectPtr>& comments, const std::string& key);
/// Drops the comments on the columns that `schema` lacks. With `earlier`, they first follow the columns' renames.
void fit_column_comments(PendingCommit& transaction, const std::string& name, const Schema* earlier,
                         const Schema& schema);

}  // namespace lakelet
