#include "methods/shared/splits.h"

#include <cmath>

#include "engine/latent_space.h"
#include "methods/shared/classes.h"

namespace overtone {
namespace {

/// Without branches, which would be mispredicted for every other row.
Record split_of(const Units& units, std::span<const Index> fold_of_unit, Index fold) {
  const Index rows = std::ssize(units.of_row);
  Index size = 0;
  for (Index unit = 0; unit < units.count(); ++unit) {
    size += units.sizes[unit] * static_cast<Index>(fold_of_unit[unit] == fold);
  }
  Indices train(rows - size + 1);
  Indices test(size + 1);
  for (Index row = 0, tested = 0; row < rows; ++row) {
    train[row - tested] = row;
    test[tested] = row;
    tested += static_cast<Index>(fold_of_unit[units.of_row[row]] == fold);
  }
  train.pop_back();
  test.pop_back();
  Record split;
  split.set("train", std::move(train));
  split.set("test", std::move(test));
  return split;
}

}  // namespace

List fold_splits(const Units& units, std::span<const Index> fold_of_unit, Index folds) {
  List splits;
  for (Index fold = 0; fold < folds; ++fold) {
    splits.emplace_back(split_of(units, fold_of_unit, fold));
  }
  return splits;
}

List single_split(const Units& units, std::span<const Index> chosen, SplitPart part) {
  const Index own = part == SplitPart::kTest ? 0 : 1;
  Indices fold_of_unit(units.count(), 1 - own);
  for (const Index unit : chosen) fold_of_unit[unit] = own;
  return fold_splits(units, fold_of_unit, 1);
}

Index training_count(double test_size, Index count, const char* name, Index fewest) {
  const auto tested = static_cast<Index>(std::ceil(test_size * static_cast<double>(count) - 1e-9));
  require(count - tested >= fewest && tested > 0, "test_size of ", test_size, " on ", count, " ",
          name, " must leave at least ", fewest, " to train on and 1 to test");
  return count - tested;
}

Matrix principal_scores(const Context& context, MatrixView x, Index count, bool whitened) {
  const LatentSpace space = principal_components(context, x, count).space;
  require(!space.variances.empty(), "all the spectra are the same");
  Matrix out = space.scores(context, x);
  for (Index i = 0; whitened && i < out.rows(); ++i) {
    for (Index a = 0; a < out.cols(); ++a) out[i][a] /= std::sqrt(space.variances[a]);
  }
  return out;
}

Vector unit_responses(const Inputs& in, const Units& units) {
  if (units.count() == in.y().rows) return column_of(in.y(), 0);
  if (in.classes.empty()) return column_of(units.means(in.y()), 0);
  const Classes classes(in);
  Vector out;
  for (const Index code : units.modes(classes.codes)) {
    out.push_back(static_cast<double>(classes.values[code]));
  }
  return out;
}

}  // namespace overtone
