#include "backend/cuda/resident_problem.h"

#include <algorithm>

#include "backend/cuda/gemm.h"
#include "backend/cuda/transfer.h"
#include "backend/row_sums.h"

namespace overtone::cuda {

ResidentProblem::ResidentProblem(Queue& queue, const PlsProblem& problem)
    : queue_(queue),
      problem_(problem),
      y_(upload_matrix(queue, problem.y, problem.y.cols)),
      origin_(upload(queue, problem.origin)),
      slabs_(queue, problem, origin_.data()),
      y_origin_(upload(queue, problem.y_origin)),
      sample_weight_(upload(queue, problem.sample_weight)),
      training_(queue, problem, slabs_),
      moments_(queue, problem.plan.size() * moments_at(problem, nullptr).length()),
      device_{.x = slabs_.whole(),
              .first_row = 0,
              .last_row = problem.x.rows,
              .y = {y_.data(), problem.y.rows, problem.y.cols},
              .origin = origin_.data(),
              .y_origin = y_origin_.data(),
              .sample_weight = sample_weight_.data(),
              .splits = problem.plan.size(),
              .training = training_.view(),
              .moments = moments_.data()} {
  make_moments();
}

void ResidentProblem::make_moments() {
  // Long enough that the pieces' moments take far less memory than their rows.
  const TrainingSets::Cut cut = training_.cut(
      queue_, 0, slabs_.count(), slabs_.streamed() ? 32 : 256, 16 * (4 + problem_.y.cols));
  const Buffer<double> blocks(queue_, cut.view.count * moments_at(problem_, nullptr).length());
  slabs_.each(queue_, [&](const Slab& slab) {
    const Index first = cut.slab_starts[slab.number];
    find_piece_moments(queue_, device_.within(slab), cut.view, first,
                       cut.slab_starts[slab.number + 1] - first, blocks.data());
  });
  merge_moments(queue_, device_, cut.view, blocks.data());
}

const double* ResidentProblem::grams() {
  if (grams_.size() > 0) return grams_.data();
  Buffer<double> grams(queue_, device_.splits * device_.x.stride * device_.x.stride);
  slabs_.each(queue_, [&](const Slab& slab) { add_grams(slab, grams.data()); });
  grams_ = std::move(grams);
  return grams_.data();
}

void ResidentProblem::add_grams(const Slab& slab, double* grams) {
  const Index side = device_.x.stride;
  // Many pieces fill the GPU and keep sums short. They may take half as much memory as the data.
  const Index spare = slabs_.streamed() ? 0 : Index{1} << 24;
  const Index room = std::max(spare, slab.x.size() / 2) / (side * side);
  const TrainingSets::Cut cut =
      training_.cut(queue_, slab.number, slab.number + 1, std::clamp<Index>(room, 1, 256), 128);
  const Buffer<double> piece_grams(queue_, cut.view.count * side * side);

  std::vector<GemmPart> parts;
  for (const RowPiece& piece : cut.pieces) {
    parts.push_back({0, side, piece.first, piece.count, 0, std::ssize(parts) * side * side});
  }
  const DeviceProblem part = device_.within(slab);
  const Factor x{part.x.data, side, true};
  const double* weights = training_.weighted() ? device_.training.weights : nullptr;
  if (!parts.empty()) {
    Gemm(queue_, {x, x, piece_grams.data(), side, side, device_.training.rows, weights, true},
         parts)
        .run(queue_);
  }
  merge_grams(queue_, part, cut.view, piece_grams.data(), grams);
}

const TestedSets& ResidentProblem::tested() {
  if (!tested_) tested_.emplace(queue_, problem_, slabs_);
  return *tested_;
}

const Vector& ResidentProblem::host_moments() {
  if (host_moments_.empty()) host_moments_ = download(queue_, moments_);
  return host_moments_;
}

}  // namespace overtone::cuda
