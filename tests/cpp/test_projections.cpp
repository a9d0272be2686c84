// The projection and wavelet kernels of every instruction set, at awkward sizes.

#include "backends.h"
#include "core/random.h"
#include "engine/latent_space.h"
#include "engine/projector.h"
#include "engine/rows.h"
#include "overtone/method.h"
#include "spectra.h"

namespace overtone::testing {
namespace {

Matrix noise(Index rows, Index cols, std::uint64_t seed) {
  Random random(seed, 0);
  Matrix out(rows, cols);
  for (double& value : std::span(out.data(), out.size())) value = random.normal();
  return out;
}

using Projections = OnBackend;

TEST_P(Projections, ScoresAndResidualsMatchPlainSumsInAnyBatch) {
  for (const auto& [width, count] :
       {std::pair<Index, Index>{1, 1}, {23, 0}, {24, 9}, {101, 25}, {777, 90}, {1601, 3}}) {
    const Matrix wider = noise(61, width + 2, 1);
    const MatrixView x = wider.view().column_range(1, width);
    const Matrix vectors = noise(2, width, 2);
    const LatentSpace space{column_of(transposed(vectors), 0), column_of(transposed(vectors), 1),
                            noise(count, width, 3), noise(count, width, 4), Vector(count, 2.0)};
    const Matrix scores = project(context, x, space.mean, space.rotations);
    const Matrix fitted = combine(context, scores, space.loadings, space.mean);
    const Matrix own = space.scores(context, x);
    const Matrix shares = space.q_contributions(context, x);
    const Distances distances = space.distances(context, x);
    EXPECT_EQ(distances.t2, space.t2(context, x));
    for (Index i = 0; i < x.rows; ++i) {
      for (Index a = 0; a < count; ++a) ASSERT_NEAR(own[i][a], scores[i][a], 1e-11);
      double q = 0;
      for (Index j = 0; j < width; ++j) {
        const double residual = (x[i][j] - fitted[i][j]) * space.scale[j];
        ASSERT_NEAR(std::sqrt(shares[i][j]), std::abs(residual), 1e-9);
        q += residual * residual;
      }
      ASSERT_NEAR(distances.q[i], q, 1e-11 * q);
      const Distances alone = space.distances(context, x.row_range(i, 1));
      ASSERT_EQ(alone.t2[0], distances.t2[i]);
      ASSERT_EQ(alone.q[0], distances.q[i]);
    }
  }
}

TEST_P(Projections, WeakComponentsMatchTheReferenceDevice) {
  const MatrixView x = tecator().x;
  for (const Index count : {3, 16, 60}) {
    const PrincipalComponents own = principal_components(context, x, count);
    const PrincipalComponents expected =
        principal_components({.device = Device::kScalar}, x, count);
    EXPECT_LT(largest_difference(own.space.rotations, expected.space.rotations), 1e-7);
    EXPECT_NEAR(own.space.variances.back() / expected.space.variances.back(), 1, 1e-8);
    EXPECT_NEAR(own.discarded[0] / expected.discarded[0], 1, 1e-8);
    EXPECT_EQ(std::ssize(own.discarded), x.cols - count);
  }
}

TEST_P(Projections, WaveletsMatchThePortableKernels) {
  for (const char* name : {"pp_wavelet", "pp_wavelet_denoise", "pp_wavelet_features"}) {
    for (const char* mode : {"periodization", "symmetric", "zero"}) {
      for (const char* wavelet : {"haar", "db3", "db10"}) {
        for (const Index width : {76, 81, 130}) {
          const Matrix x = noise(3, width, 5);
          const auto step =
              create(name, {{"wavelet", wavelet}, {"mode", mode}, {"level", 1 + width % 2}});
          const auto run = [&](const Context& on) {
            return step->fit_and_apply("transform", on, Inputs(x)).take_matrix();
          };
          EXPECT_LT(
              largest_difference(run(context), run({.instruction_set = InstructionSet::kPortable})),
              1e-12);
        }
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Sets, Projections, ::testing::ValuesIn(every_instruction_set()),
                         target_name);

}  // namespace
}  // namespace overtone::testing
