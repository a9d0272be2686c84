#include "backend/cuda/forms.h"

#include "backend/cuda/gemm.h"
#include "backend/cuda/transfer.h"
#include "core/parallel.h"

namespace overtone::cuda {
namespace {

/// The Data form's sums over rows are cut into parts of at most this many.
constexpr Index kLongestSum = 4096;

/// How the Data form cuts its sums over the rows of a slab.
struct RowCuts {
  RowCuts(const ResidentProblem& problem, Index rows) {
    MatrixView x = problem.device().x;
    x.rows = rows;
    // A sweep reads x once for each fit, and the matrix products twice for all of them.
    sweeps = problem.expected_fits() <= 2 && x.stride <= kWidestSweep;
    score_parts = sweeps ? sweep_slices(x) : ceil_div(rows, kLongestSum);
    slices = std::max(score_parts,
                      sweeps ? 0 : SlicedGemm::slices_for(problem.expected_fits(), x.stride, rows));
  }

  bool sweeps;
  Index score_parts;
  Index slices;
};

class GramProducts final : public Products {
 public:
  GramProducts(Queue& queue, const double* grams, Index side, const FitRuns& runs,
               const FitChunk& chunk)
      : gemm_(queue, {{chunk.directions, side}, {grams, side}, chunk.products, side, side},
              parts(runs, side)) {}

  void multiply(Queue& queue) const override { gemm_.run(queue); }

 private:
  static std::vector<GemmPart> parts(const FitRuns& runs, Index side) {
    std::vector<GemmPart> list;
    for (const FitRun& run : runs.list) {
      list.push_back({run.first, run.count, 0, side, run.split * side * side});
    }
    return list;
  }

  Gemm gemm_;
};

class SweptProducts final : public Products {
 public:
  SweptProducts(Queue& queue, MatrixView x, FitWeights weights, const FitChunk& chunk)
      : x_(x),
        weights_(weights),
        chunk_(chunk),
        slices_(queue, chunk.score_parts * chunk.count * x.stride) {}

  void multiply(Queue& queue) const override {
    sweep_rows(queue, x_, chunk_, weights_, slices_.data());
    sum_slices(queue, slices_.data(), chunk_.score_parts, chunk_.count * x_.stride,
               chunk_.products);
  }

 private:
  MatrixView x_;
  FitWeights weights_;
  FitChunk chunk_;
  Buffer<double> slices_;
};

/// T = R X', weighted by rows, and then T X.
class ScoredProducts final : public Products {
 public:
  ScoredProducts(Queue& queue, MatrixView x, FitWeights weights, Index slices,
                 const FitChunk& chunk)
      : x_(x),
        weights_(weights),
        stride_(padded_stride(x_.rows)),
        chunk_(chunk),
        scores_(queue, chunk.count * stride_),
        project_(
            queue,
            {{chunk.directions, x_.stride}, {x_.data, x_.stride}, scores_.data(), x_.rows, stride_},
            {{0, chunk.count, 0, x_.stride}}),
        combine_(queue, {scores_.data(), stride_}, {x_.data, x_.stride, true}, chunk.products,
                 chunk.count, x_.stride, x_.rows, slices) {
    if (x_.rows % 2 != 0) scores_.fill_bytes(0);
  }

  void multiply(Queue& queue) const override {
    project_.run(queue);
    weigh_scores(queue, chunk_, weights_, x_.rows, scores_.data(), stride_);
    combine_.run(queue);
  }

 private:
  MatrixView x_;
  FitWeights weights_;
  Index stride_;
  FitChunk chunk_;
  Buffer<double> scores_;
  Gemm project_;
  SlicedGemm combine_;
};

/// The sum of the slabs' products.
class DataProducts final : public Products {
 public:
  DataProducts(Queue& queue, const ResidentProblem& problem, const FitRuns& runs, FitChunk& chunk)
      : problem_(problem),
        cuts_(problem, problem.slabs().height()),
        chunk_(chunk),
        weights_(queue, runs.device.size() * problem.device().x.rows),
        mean_scores_(queue, chunk.count),
        score_squares_(queue, chunk.count * cuts_.score_parts) {
    Indices run_of_fit;
    for (Index i = 0; i < runs.device.size(); ++i) {
      run_of_fit.insert(run_of_fit.end(), runs.list[i].count, i);
    }
    run_of_fit_ = upload(queue, run_of_fit);
    weights_.fill_bytes(0);
    write_row_weights(queue, problem.device(), runs.device.data(), runs.device.size(),
                      weights_.data());
    chunk.mean_scores = mean_scores_.data();
    chunk.score_squares = score_squares_.data();
    chunk.score_parts = cuts_.score_parts;
    if (!problem.slabs().streamed()) only_ = of_slab(queue, {0, 0, problem.device().x}, chunk);
  }

  void multiply(Queue& queue) const override {
    if (only_) return only_->multiply(queue);
    const Buffer<double> products(queue, chunk_.count * problem_.device().x.stride);
    const Buffer<double> squares(queue, score_squares_.size());
    FitChunk later = chunk_;
    later.products = products.data();
    later.score_squares = squares.data();
    problem_.slabs().each(queue, [&](const Slab& slab) {
      of_slab(queue, slab, slab.number == 0 ? chunk_ : later)->multiply(queue);
      if (slab.number == 0) return;
      add_to(queue, chunk_.products, products.data(), products.size());
      add_to(queue, chunk_.score_squares, squares.data(), squares.size());
    });
  }

 private:
  std::unique_ptr<Products> of_slab(Queue& queue, const Slab& slab, const FitChunk& chunk) const {
    const FitWeights weights{weights_.data() + slab.first_row, run_of_fit_.data(),
                             problem_.device().x.rows};
    if (cuts_.sweeps) return std::make_unique<SweptProducts>(queue, slab.x, weights, chunk);
    return std::make_unique<ScoredProducts>(queue, slab.x, weights, cuts_.slices, chunk);
  }

  const ResidentProblem& problem_;
  RowCuts cuts_;
  const FitChunk& chunk_;
  Buffer<double> weights_;
  Buffer<double> mean_scores_;
  Buffer<double> score_squares_;
  Buffer<Index> run_of_fit_;
  /// If X stays.
  std::unique_ptr<Products> only_;
};

}  // namespace

std::unique_ptr<Products> make_products(Queue& queue, ResidentProblem& problem, Form form,
                                        const FitRuns& runs, FitChunk& chunk) {
  if (form == Form::kData) return std::make_unique<DataProducts>(queue, problem, runs, chunk);
  return std::make_unique<GramProducts>(queue, problem.grams(), problem.device().x.stride, runs,
                                        chunk);
}

Index values_per_fit(const ResidentProblem& problem, Form form) {
  if (form == Form::kGram) return 0;
  const Index rows = problem.slabs().height();
  return 2 * rows + (1 + RowCuts(problem, rows).slices) * problem.device().x.stride;
}

}  // namespace overtone::cuda
