// A plan whose rows stand for all the answers that a query can give, however its ties fall.
//
// Each value has a doubt, which is NULL if every answer has that value, and each row says whether some answers lack it.
// Every answer can then be matched, row for row, with the rows that are not optional and some of the others. The
// reverse does not hold: where following a tie exactly would cost too much, the plan allows more.
#pragma once

#include "plan/translation/subplans.h"

namespace lakelet {

enum class Doubt : std::uint8_t {
  /// A row number, which may be greater than the value.
  at_least = 1,
  /// A list or a text, whose parts may come in another order.
  shuffled,
  /// It may be anything.
  open,
  // A greater value is that of a shuffled text, and is the ASCII code of the character that separates its parts.
};

Term constant_of(Doubt doubt);

struct Cell {
  Term value;
  Term doubt = null_of(LogicalType::UTINYINT);
};

/// The keys of a GROUP BY or a PARTITION BY.
struct GroupKeys {
  std::vector<Cell> cells;
  /// The values of the keys that no row has a doubt about.
  Terms certain;
  /// The flag of the rows with a key in doubt. Such a row may be in any group that agrees with it in `certain`.
  Term is_stray;
};

// A flag is a BOOLEAN for which NULL means false. Flags and doubts that no row can have are constants, so that the
// parts of a query that no tie reaches cost nothing more.
bool is_never(const Term& flag_or_doubt);
Term either(const Terms& flags);
Term unless(const Term& exception, const Term& flag);
Term is_doubted(const Cell& cell);
Term is_open(const Cell& cell);
/// Returns the cell with that doubt in the rows that have the flag.
Cell doubted_if(const Term& flag, Doubt doubt, Cell cell);

/// One way to describe a query's answers. A *choice* is a place where the query picks among tied rows. Listing the
/// outcomes of all choices at once would multiply them, so an analysis lists one's, and leaves the others open.
class TieAnalysis {
 public:
  /// Choices count from 1, in the order in which they are met.
  TieAnalysis(ClientContext& client, std::size_t examined) : context(client), examined_(examined) {}

  /// Counts a choice, and says whether it is the one to look at closely.
  bool examines_next_choice() { return ++choices_ == examined_; }
  std::size_t choices() const { return choices_; }
  idx_t fresh_table_index() { return table_index_++; }

  /// A call of DuckDB's aggregate function of that name, on the rows that pass `filter`.
  Term aggregate(const std::string& function, const Terms& arguments, const Term& filter = boolean(true)) const;

  ClientContext& context;
  /// Whether the plan has a part that fails if a doubt reaches it.
  bool may_give_up = false;

 private:
  std::size_t examined_;
  std::size_t choices_ = 0;
  /// The next table index, which starts far above any that the plan has.
  idx_t table_index_ = idx_t{1} << 42;
};

struct Answers {
  TieAnalysis* analysis;
  OperatorPtr plan;
  /// The columns as the query's own expressions name them, and what stands for each in `plan`.
  Terms names{};
  std::vector<Cell> cells{};
  Term is_optional = boolean(false);

  // These take an expression of the query.
  /// Returns the flag of the rows in which it may have another value in some answer.
  Term depends_on_doubt(const Expression& expression) const;
  /// Returns the flag of the rows in which more may be in doubt than the order of its parts.
  Term is_more_than_shuffled(const Expression& expression) const;
  /// Returns its value in one answer, with no regard for doubts.
  Term value_of(const Expression& expression) const;
  Cell evaluate(const Expression& expression) const;
  GroupKeys evaluate_keys(const duckdb::vector<ExpressionPtr>& expressions) const;
  /// Replaces each expression of an operator by `value_of` of it.
  void rebind(LogicalOperator& source) const;
  /// A call of an aggregate or a window function, with its arguments evaluated.
  Term with_arguments(const Expression& call) const;

  /// The values, then the doubts, then `is_optional`.
  Terms slots() const;
  /// For each slot, whether a row can have anything in it.
  std::vector<bool> used_slots() const;
  /// Makes the plan give just those slots, in their order.
  void project(const std::vector<bool>& used);
  void project() { project(used_slots()); }
  /// Takes the slots from the columns of the plan, which are those of such a projection.
  void read_slots(const std::vector<bool>& used);

  void keep_if(const Term& condition);
  /// Makes the plan fail on a row with that flag, whose doubt the next operator cannot follow.
  void give_up_if(const Term& flag);
  /// Puts a window call on top of the plan, and returns its column.
  Term add_window(const Term& call);
  /// Like `add_window`, for an aggregate over each row's whole partition.
  Term add_total(const Term& aggregate, const Terms& partition);
  /// Whether any row of the partition has the flag.
  Term anywhere(const Term& flag, const Terms& partition);
  /// Replaces each row that has the flag by an optional one for each position in the lists, and gives their items.
  Terms expand_if(const Term& flag, const Terms& lists);
};

}  // namespace lakelet
