#include "overtone/pipeline.h"

#include <algorithm>
#include <numeric>

#include "overtone/error.h"

namespace overtone {
namespace {

bool acts_on_training_only(const Step& step) {
  return step.info().kind == Kind::kAugmenter || step.info().kind == Kind::kFilter;
}

OwnedInputs filtered(const Context& context, Step& step, const Inputs& inputs) {
  const auto keep = fit_mask(context, step, inputs);
  Indices rows = index_range(0, inputs.X().rows);
  std::erase_if(rows, [&](Index i) { return keep[i] == 0; });
  return {inputs, rows};
}

/// The training rows followed by their altered copies, which inherit weight and group.
OwnedInputs augmented(const Context& context, Step& step, const Inputs& inputs) {
  const Value result = step.fit_and_apply("augment", context, inputs);
  const Index n = inputs.X().rows;
  Indices rows = index_range(0, n);
  for (const Index parent : result.record().at("parents").as<Indices>()) rows.push_back(parent);

  OwnedInputs out(inputs, rows);
  for (const char* name : {"X", "y"}) {
    if (result.record().find(name) == nullptr) continue;
    const auto copies = result.record().at(name).as<Matrix>();
    Matrix whole(out.view().get(name));
    require(copies.cols() == whole.cols(), step.info().name, " changes the width of ", name,
            ", so its copies cannot join the training rows");
    std::copy_n(copies.data(), copies.size(), whole[n]);
    out.replace(name, std::move(whole));
  }
  return out;
}

}  // namespace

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

Indices fit_mask(const Context& context, Step& filter, const Inputs& training) {
  filter.fit(context, training);
  for (const StateInfo& field : filter.info().state) {
    if (field.name == "training_mask") return field.get(filter).as<Indices>();
  }
  return filter.apply("mask", context, training).as<Indices>();
}

Pipeline& Pipeline::add(std::unique_ptr<Step> step) {
  require(acts_on_training_only(*step) || step->info().find_operation("transform") != nullptr,
          step->info().name, " is a ", kind_name(step->info().kind),
          " and cannot prepare spectra for a model");
  steps_.push_back(std::move(step));
  return *this;
}

bool Pipeline::learns() const {
  return std::ranges::any_of(
      steps_, [](const auto& step) { return step->info().learns || acts_on_training_only(*step); });
}

Pipeline Pipeline::fresh_copy() const {
  Pipeline copy;
  for (const auto& step : steps_) copy.add(create(step->info().name, step->parameters()));
  return copy;
}

OwnedInputs Pipeline::fit_transform(const Context& context, OwnedInputs training) {
  for (const auto& step : steps_) {
    const Inputs inputs = training.view();
    if (step->info().kind == Kind::kFilter) {
      training = filtered(context, *step, inputs);
    } else if (step->info().kind == Kind::kAugmenter) {
      training = augmented(context, *step, inputs);
    } else {
      Matrix spectra = step->fit_and_apply("transform", context, inputs).take_matrix();
      const Vector axis =
          inputs.has("wavelengths") ? step->output_axis(inputs.wavelengths()) : Vector();
      training.replace("X", std::move(spectra));
      training.remove("wavelengths");
      if (!axis.empty()) training.replace("wavelengths", Matrix(MatrixView::column(axis)));
    }
  }
  return training;
}

Matrix Pipeline::transform(const Context& context, MatrixView spectra) const {
  Matrix current(spectra);
  for (const auto& step : steps_) {
    if (acts_on_training_only(*step)) continue;
    current = step->apply("transform", context, Inputs(current)).take_matrix();
  }
  return current;
}

}  // namespace overtone
