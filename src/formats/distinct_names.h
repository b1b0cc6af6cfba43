// Gives a name of its own to each column of a header, or key of a JSON object. Letter case does not tell columns apart,
// so of names that repeat or differ only in that, all but one get a number: Other and Other_2, or e and E_2.
#pragma once

#include <string>
#include <vector>

namespace lakelet {

/// Returns a name for each of `own`. `known` are the table's names so far, and a name takes the one with its exact
/// spelling, so that E finds E_2 in a later file too, wherever it stands and whether e is there or not.
std::vector<std::string> distinct_names(const std::vector<std::string>& own, const std::vector<std::string>& known);

}  // namespace lakelet
