// Moments gathered in chunks, against fits to all the rows.

#include <gtest/gtest.h>

#include "engine/fold_moments.h"
#include "overtone/overtone.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

TEST(FoldMoments, GiveTheFitOfAllTheRowsAtAnyChunkSize) {
  const MatrixView x = tecator().x.view().column_range(30, 20);
  const MatrixView y = tecator_fat();
  const Indices folds = interleaved(x.rows, 3);
  const auto predictions = [&](const Inputs& inputs) {
    const auto step = create("pls", {{"n_components", Index{8}}});
    step->fit({}, inputs);
    return step->apply("predict", {}, Inputs(x)).take_matrix();
  };
  const Matrix expected = predictions(Inputs(x, y));
  for (const Index size : {1, 2, 43, 70, 215}) {
    const Context context{.threads = 3};
    FoldMoments total(3, 1);
    for (Index first = 0; first < x.rows; first += size) {
      const Index count = std::min(size, x.rows - first);
      FoldMoments part(3, 1);
      part.add(context, x.row_range(first, count), y.row_range(first, count),
               std::span(folds).subspan(first, count));
      total.merge(context, FoldMoments::restore(part.store()));
    }
    const Condensed rows = total.condensed();
    EXPECT_LE(rows.x.rows(), 3 * 22);
    EXPECT_LT(largest_difference(predictions(rows.inputs()), expected), 1e-7) << size;
  }
}

}  // namespace
}  // namespace overtone::testing
