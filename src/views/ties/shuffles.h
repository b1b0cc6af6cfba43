// What can still be told of a list or a text whose parts may come in any order, and of what is made of it.
#pragma once

#include "views/ties/answers.h"

namespace lakelet {

/// Whether the order of the parts of that child, if it is a list or a text, cannot show in the expression's value.
bool ignores_shuffle(const Expression& expression, const Expression& child);
/// Whether another order of that child's parts only gives another order of the items or characters of the value.
bool passes_shuffle(const Expression& expression, const Expression& child);
/// Returns the one child whose text the expression gives with at most punctuation around it, or null.
const Expression* wrapped_text(const Expression& expression);

/// The doubt of a list or string_agg, in a group or over a window, whose rows are shuffled. `add_call` has another call
/// computed beside it, and gives the result.
Term doubt_of_shuffled_call(ClientContext& context, const Expression& collector,
                            const std::function<Term(const Term&)>& add_call);
/// SQL for members of a struct, which are the same for every order of a shuffled value, and NULL for any other doubt.
std::string parts_in_any_order(const std::string& value, const std::string& doubt, const LogicalType& type);

}  // namespace lakelet
