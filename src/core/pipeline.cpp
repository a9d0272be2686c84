#include "overtone/pipeline.h"

#include <algorithm>
#include <numeric>

#include "core/step_chain.h"
#include "overtone/error.h"

namespace overtone {
namespace {

std::vector<const Step*> for_new_spectra(const Pipeline& pipeline) {
  std::vector<const Step*> steps;
  for (const auto& step : pipeline.steps()) {
    if (!acts_on_training_only(*step)) steps.push_back(step.get());
  }
  return steps;
}

}  // namespace

Origins originals(std::span<const Index> rows) {
  Origins origins;
  for (const Index row : rows) origins.push_back({row});
  return origins;
}

bool acts_on_training_only(const Step& step) {
  return step.info().kind == Kind::kAugmenter || step.info().kind == Kind::kFilter;
}

std::optional<LinearModel> fold(const Step& step, const LinearModel& after) {
  if (acts_on_training_only(step)) return after;
  require(step.fitted(), step.info().name, " is not fitted");
  // A non-linear step may refuse a spectrum of zeros.
  Vector offsets;
  try {
    const Matrix zeros(1, step.n_features());
    const Matrix image = step.apply("transform", {}, Inputs(zeros)).take_matrix();
    offsets.assign(image.data(), image.data() + image.size());
  } catch (const InvalidInput&) {
    return std::nullopt;
  }
  require(offsets.size() == after.coefficients.size(), step.info().name, " gives ", offsets.size(),
          " values for each spectrum, but there are ", after.coefficients.size(), " coefficients");
  std::optional<Vector> coefficients = step.fold_back(after.coefficients);
  if (!coefficients) return std::nullopt;
  return LinearModel{std::move(*coefficients),
                     std::inner_product(offsets.begin(), offsets.end(), after.coefficients.begin(),
                                        after.intercept)};
}

Pipeline& Pipeline::add(std::unique_ptr<Step> step) {
  require(acts_on_training_only(*step) || step->info().find_operation("transform") != nullptr,
          step->info().name, " is a ", kind_name(step->info().kind),
          " and cannot prepare spectra for a model");
  steps_.push_back(std::move(step));
  return *this;
}

Index Pipeline::fixed_steps() const {
  const auto learns = [](const auto& step) {
    return step->info().learns || acts_on_training_only(*step);
  };
  return std::ranges::find_if(steps_, learns) - steps_.begin();
}

Pipeline Pipeline::fresh_copy() const {
  Pipeline copy;
  for (const auto& step : steps_) copy.add(create(step->info().name, step->parameters()));
  return copy;
}

Pipeline Pipeline::part(Index first, Index last) const {
  require(0 <= first && first <= last && last <= size(), "a pipeline of ", size(),
          " steps has no part from ", first, " to ", last);
  Pipeline copy;
  for (Index i = first; i < last; ++i) copy.add(restore_step(steps_[i]->store()));
  return copy;
}

Matrix Pipeline::transform(const Context& context, MatrixView spectra) const {
  return transform_by(context, for_new_spectra(*this), spectra);
}

void Pipeline::transform_blocks(const Context& context, MatrixView spectra,
                                const std::function<void(Index, MatrixView)>& take) const {
  transform_blocks_by(context, for_new_spectra(*this), spectra, take);
}

Vector Pipeline::output_axis(Span axis) const {
  Vector current(axis.begin(), axis.end());
  for (const auto& step : steps_) {
    if (current.empty() || acts_on_training_only(*step)) continue;
    require(std::ssize(current) == step->n_features(), step->info().name, " was fitted on ",
            step->n_features(), " channels, not ", current.size());
    current = step->output_axis(current);
  }
  return current;
}

Index Pipeline::fold_into(LinearModel& model) const {
  Index left = size();
  for (; left > 0; --left) {
    std::optional<LinearModel> folded = fold(*steps_[left - 1], model);
    if (!folded) break;
    model = std::move(*folded);
  }
  return left;
}

}  // namespace overtone
