#include "backend/cuda/forms.h"

#include "backend/cuda/gemm.h"
#include "backend/cuda/transfer.h"
#include "core/parallel.h"

namespace overtone::cuda {
namespace {

/// The Data form's sums over rows are cut into parts of at most this many.
constexpr Index kLongestSum = 4096;

/// A sweep reads x once for each fit, and the matrix products twice for all of them.
bool sweeps(const ResidentProblem& problem) {
  return problem.expected_fits() <= 2 && problem.device().x.stride <= kWidestSweep;
}

Index product_slices(const ResidentProblem& problem) {
  const MatrixView x = problem.device().x;
  return std::max(ceil_div(x.rows, kLongestSum),
                  SlicedGemm::slices_for(problem.expected_fits(), x.stride, x.rows));
}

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

/// What both ways of making the Data form's products need.
class RowTerms {
 public:
  RowTerms(Queue& queue, const DeviceProblem& problem, const FitRuns& runs, Index score_parts,
           FitChunk& chunk)
      : weights_(queue, runs.device.size() * problem.x.rows),
        mean_scores_(queue, chunk.count),
        score_squares_(queue, chunk.count * score_parts) {
    Indices run_of_fit;
    for (Index i = 0; i < runs.device.size(); ++i) {
      run_of_fit.insert(run_of_fit.end(), runs.list[i].count, i);
    }
    run_of_fit_ = upload(queue, run_of_fit);
    weights_.fill_bytes(0);
    write_row_weights(queue, problem, runs.device.data(), runs.device.size(), weights_.data());
    chunk.mean_scores = mean_scores_.data();
    chunk.score_squares = score_squares_.data();
    chunk.score_parts = score_parts;
  }

  FitWeights weights() const { return {weights_.data(), run_of_fit_.data()}; }

 private:
  Buffer<double> weights_;
  Buffer<double> mean_scores_;
  Buffer<double> score_squares_;
  Buffer<Index> run_of_fit_;
};

class SweptProducts final : public Products {
 public:
  SweptProducts(Queue& queue, const DeviceProblem& problem, const FitRuns& runs, FitChunk& chunk)
      : x_(problem.x),
        chunk_(chunk),
        terms_(queue, problem, runs, sweep_slices(x_), chunk),
        slices_(queue, chunk.score_parts * chunk.count * x_.stride) {}

  void multiply(Queue& queue) const override {
    sweep_rows(queue, x_, chunk_, terms_.weights(), slices_.data());
    sum_slices(queue, slices_.data(), chunk_.score_parts, chunk_.count * x_.stride,
               chunk_.products);
  }

 private:
  MatrixView x_;
  const FitChunk& chunk_;
  RowTerms terms_;
  Buffer<double> slices_;
};

/// T = R X', weighted by rows, and then T X.
class DataProducts final : public Products {
 public:
  DataProducts(Queue& queue, const DeviceProblem& problem, const FitRuns& runs, Index slices,
               FitChunk& chunk)
      : x_(problem.x),
        stride_(padded_stride(x_.rows)),
        chunk_(chunk),
        terms_(queue, problem, runs, ceil_div(x_.rows, kLongestSum), chunk),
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
    weigh_scores(queue, chunk_, terms_.weights(), x_.rows, scores_.data(), stride_);
    combine_.run(queue);
  }

 private:
  MatrixView x_;
  Index stride_;
  const FitChunk& chunk_;
  RowTerms terms_;
  Buffer<double> scores_;
  Gemm project_;
  SlicedGemm combine_;
};

}  // namespace

std::unique_ptr<Products> make_products(Queue& queue, ResidentProblem& problem, Form form,
                                        const FitRuns& runs, FitChunk& chunk) {
  const DeviceProblem& device = problem.device();
  if (form == Form::kGram) {
    return std::make_unique<GramProducts>(queue, problem.grams(), device.x.stride, runs, chunk);
  }
  if (sweeps(problem)) return std::make_unique<SweptProducts>(queue, device, runs, chunk);
  return std::make_unique<DataProducts>(queue, device, runs, product_slices(problem), chunk);
}

Index values_per_fit(const ResidentProblem& problem, Form form) {
  if (form == Form::kGram) return 0;
  const MatrixView x = problem.device().x;
  return 2 * x.rows + (sweeps(problem) ? sweep_slices(x) : product_slices(problem)) * x.stride;
}

}  // namespace overtone::cuda
