#include "backend/cuda/resident_problem.h"

#include <algorithm>

#include "backend/cuda/gemm.h"
#include "backend/cuda/transfer.h"
#include "backend/row_sums.h"

namespace overtone::cuda {
namespace {

Buffer<double> upload_spectra(Queue& queue, MatrixView x) {
  try {
    return upload_matrix(queue, x, padded_stride(x.cols));
  } catch (const OutOfMemory&) {
    throw DeviceError(text("X (", x.rows, " x ", x.cols, ", ", x.size() * sizeof(double) >> 20,
                           " MB) does not fit in the GPU's free memory; use device 'cpu'"));
  }
}

}  // namespace

ResidentProblem::ResidentProblem(Queue& queue, const PlsProblem& problem)
    : queue_(queue),
      problem_(problem),
      x_(upload_spectra(queue, problem.x)),
      y_(upload_matrix(queue, problem.y, problem.y.cols)),
      origin_(upload(queue, problem.origin)),
      y_origin_(upload(queue, problem.y_origin)),
      sample_weight_(upload(queue, problem.sample_weight)),
      training_(queue, problem),
      moments_(queue, problem.plan.size() * moments_at(problem, nullptr).length()),
      device_{.x = {x_.data(), problem.x.rows, problem.x.cols, padded_stride(problem.x.cols)},
              .y = {y_.data(), problem.y.rows, problem.y.cols},
              .origin = origin_.data(),
              .y_origin = y_origin_.data(),
              .sample_weight = sample_weight_.data(),
              .splits = problem.plan.size(),
              .training = training_.view(),
              .moments = moments_.data()} {
  centre_rows(queue, x_.data(), device_.x, device_.origin);
  make_moments();
}

void ResidentProblem::make_moments() {
  // Long enough that the pieces' moments take far less memory than their rows.
  const TrainingSets::Cut cut = training_.cut(queue_, 256, 16 * (4 + problem_.y.cols));
  const Buffer<double> scratch(queue_, cut.view.count * moments_at(problem_, nullptr).length());
  find_moments(queue_, device_, cut.view, scratch.data());
}

const double* ResidentProblem::grams() {
  if (grams_.size() > 0) return grams_.data();
  const Index side = device_.x.stride;
  // Many pieces fill the GPU and keep sums short. They may take half as much memory as the data.
  const Index room = std::max<Index>(Index{1} << 24, problem_.x.size() / 2) / (side * side);
  const TrainingSets::Cut cut = training_.cut(queue_, std::clamp<Index>(room, 1, 256), 128);
  Buffer<double> grams(queue_, device_.splits * side * side);
  const Buffer<double> piece_grams(queue_, cut.view.count * side * side);

  std::vector<GemmPart> parts;
  for (const RowPiece& piece : cut.pieces) {
    parts.push_back({0, side, piece.first, piece.count, 0, std::ssize(parts) * side * side});
  }
  const Factor x{x_.data(), side, true};
  const double* weights = training_.weighted() ? device_.training.weights : nullptr;
  Gemm(queue_, {x, x, piece_grams.data(), side, side, device_.training.rows, weights, true}, parts)
      .run(queue_);
  merge_grams(queue_, device_, cut.view, piece_grams.data(), grams.data());
  grams_ = std::move(grams);
  return grams_.data();
}

const TestedSets& ResidentProblem::tested() {
  if (!tested_) tested_.emplace(queue_, problem_, device_.x);
  return *tested_;
}

const Vector& ResidentProblem::host_moments() {
  if (host_moments_.empty()) host_moments_ = download(queue_, moments_);
  return host_moments_;
}

}  // namespace overtone::cuda
