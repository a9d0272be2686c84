#include "overtone/pipeline.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "core/parallel.h"
#include "core/renumbered.h"
#include "overtone/error.h"

namespace overtone {
namespace {

/// Notes a warning without passing it on.
class Listener final : public Observer {
 public:
  explicit Listener(Observer* outer) : outer_(outer) {}
  bool cancelled() override { return outer_ != nullptr && outer_->cancelled(); }
  void warning(const std::string& /*message*/) override { heard = true; }
  std::atomic<bool> heard = false;

 private:
  Observer* outer_;
};

bool mixes_neighbours(const Step& step) {
  const std::optional<BandOperator> map = step.linear_operator();
  return map && std::ranges::any_of(map->bands(), [](const Band& band) { return band.width > 1; });
}

void check_order(const Context& context, std::span<const std::unique_ptr<Step>> earlier,
                 const Step& step) {
  if (!step.info().precedes_smoothing) return;
  for (const auto& other : earlier) {
    if (other->info().precedes_smoothing || !mixes_neighbours(*other)) continue;
    return context.warn(text(step.info().name, " should come before ", other->info().name,
                             ", which spreads the fault over the neighbouring channels"));
  }
}

Indices take_flags(Value mask) { return std::move(std::get<IntegerArray>(mask.content()).values); }

template <class Test>
OwnedInputs rows_where(const Inputs& inputs, Origins& origins, Test keep) {
  Indices rows = index_range(0, inputs.X().rows);
  std::erase_if(rows, [&](Index i) { return !keep(i); });
  for (std::size_t i = 0; i < rows.size(); ++i) origins[i] = origins[rows[i]];
  origins.resize(rows.size());
  return {inputs, rows};
}

/// Class codes are no quantities: a step that wants those gets a column for each class.
Inputs with_usable_response(const Step& step, Inputs inputs, Matrix& indicators) {
  const MethodInfo& info = step.info();
  const bool takes_y = std::ranges::count(info.inputs, "y", &InputInfo::name) > 0;
  if (inputs.classes.empty() || !takes_y || info.kind == Kind::kClassifier) return inputs;
  const Index classes = std::ssize(inputs.classes);
  require(!acts_on_training_only(step) && (info.several_responses || classes == 2), info.name,
          " needs numbers for y, but y holds ", classes, " class labels");
  inputs.classes.clear();
  if (classes == 2) return inputs;
  indicators = Matrix(inputs.X().rows, classes);
  for (Index i = 0; i < indicators.rows(); ++i) {
    const double code = inputs.y()[i][0];
    require(code >= 0 && code < static_cast<double>(classes), "y has no class at sample ", i);
    indicators[i][static_cast<Index>(code)] = 1;
  }
  return inputs.set("y", indicators.view());
}

OwnedInputs filtered(const Context& context, Step& step, const Inputs& inputs, Origins& origins) {
  const Indices keep = fit_mask(context, step, inputs);
  require(std::ranges::max(keep) > 0, step.info().name, " rejects all ", keep.size(),
          " training samples");
  return rows_where(inputs, origins, [&](Index i) { return keep[i] != 0; });
}

/// The training rows followed by their altered copies, which inherit weight and group.
OwnedInputs augmented(const Context& context, Step& step, const Inputs& inputs, Origins& origins) {
  const Value result = step.fit_and_apply("augment", context, inputs);
  const Index n = inputs.X().rows;
  Indices rows = index_range(0, n);
  for (const Index parent : result.record().at("parents").as<Indices>()) {
    rows.push_back(parent);
    origins.push_back({origins[parent].row, true});
  }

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

void transform_training(const Context& context, Step& step, const Inputs& inputs,
                        OwnedInputs& training) {
  Matrix spectra = step.fit_and_apply("transform", context, inputs).take_matrix();
  const Vector axis = inputs.has("wavelengths") ? step.output_axis(inputs.wavelengths()) : Vector();
  training.replace("X", std::move(spectra));
  training.remove("wavelengths");
  if (!axis.empty()) training.replace("wavelengths", Matrix(MatrixView::column(axis)));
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

Indices fit_mask(const Context& context, Step& filter, const Inputs& training) {
  for (const StateInfo& field : filter.info().state) {
    if (field.name != "training_mask") continue;
    filter.fit(context, training);
    return take_flags(field.get(filter));
  }
  return take_flags(filter.fit_and_apply("mask", context, training));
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

OwnedInputs Pipeline::fit_transform(const Context& context, OwnedInputs training) {
  Origins origins = originals(index_range(0, training.view().X().rows));
  return fit_transform(context, std::move(training), origins);
}

OwnedInputs Pipeline::fit_transform(const Context& context, OwnedInputs training,
                                    Origins& origins) {
  require(std::ssize(origins) == training.view().X().rows, "there are ", origins.size(),
          " origins for ", training.view().X().rows, " rows");
  Renumbered renumbered(context, origins);
  std::uint64_t draw = 0;
  for (Index i = 0; i < size(); ++i) {
    Step& step = *steps_[i];
    check_order(context, std::span(steps_).first(i), step);
    const Span weights = training.view().sample_weight();
    if (i == fixed_steps() && std::ranges::count(weights, 0.0) > 0) {
      training = rows_where(training.view(), origins, [&](Index row) { return weights[row] != 0; });
    }
    renumbered.run([&](const Context& own) {
      Matrix indicators;
      Inputs inputs = with_usable_response(step, training.view(), indicators);
      if (step.info().kind == Kind::kFilter) {
        training = filtered(own, step, inputs, origins);
      } else if (step.info().kind == Kind::kAugmenter) {
        inputs.draw = draw++;
        training = augmented(own, step, inputs, origins);
      } else {
        transform_training(own, step, inputs, training);
      }
    });
  }
  return training;
}

Matrix Pipeline::transform(const Context& context, MatrixView spectra) const {
  std::optional<Matrix> current;
  for (const auto& step : steps_) {
    if (acts_on_training_only(*step)) continue;
    const Inputs inputs(current ? current->view() : spectra);
    current = step->apply("transform", context, inputs).take_matrix();
  }
  return current ? std::move(*current) : Matrix(spectra);
}

void Pipeline::transform_blocks(const Context& context, MatrixView spectra,
                                const std::function<void(Index, MatrixView)>& take) const {
  // Some steps work on up to 16 rows side by side.
  const Index grain = round_up(ceil_div(row_grain(spectra.cols), 8), 16);
  Listener listener(context.observer);
  Context own = context;
  own.observer = &listener;
  std::atomic<bool> refused = false;
  parallel_ranges(context, spectra.rows, grain, [&](Index first, Index last) {
    const MatrixView block = spectra.row_range(first, last - first);
    if (steps_.empty()) return take(first, block);
    Matrix result;
    try {
      if (!refused) result = transform(own, block);
    } catch (const InvalidInput&) {
      refused = true;
    }
    if (!refused) take(first, result);
  });
  // A message from a block would number and count that block's rows alone.
  if (refused || listener.heard) take(0, transform(context, spectra));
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
