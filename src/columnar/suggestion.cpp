#include "lakelet/suggestion.h"

#include "columnar/duckdb.h"

namespace lakelet {

std::string suggest(const std::string& word, const std::vector<std::string>& known, const std::string& otherwise) {
  constexpr double least_similarity = 0.75;
  const auto similar = StringUtil::TopNJaroWinkler({known.begin(), known.end()}, word, 1, least_similarity);
  const bool is_close = !similar.empty() && StringUtil::SimilarityRating(similar[0], word) >= least_similarity;
  return is_close ? fmt::format("did you mean {}?", similar[0]) : otherwise;
}

}  // namespace lakelet
