#include "core/pipeline_fit.h"

#include <algorithm>

#include "core/renumbered.h"
#include "overtone/error.h"

namespace overtone {
namespace {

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

bool drops_weightless_rows(const Pipeline& pipeline, Index i, const Inputs& training) {
  return i == pipeline.fixed_steps() && std::ranges::count(training.sample_weight(), 0.0) > 0;
}

}  // namespace

Indices fit_mask(const Context& context, Step& filter, const Inputs& training) {
  for (const StateInfo& field : filter.info().state) {
    if (field.name != "training_mask") continue;
    filter.fit(context, training);
    return take_flags(field.get(filter));
  }
  return take_flags(filter.fit_and_apply("mask", context, training));
}

Inputs first_row(Inputs inputs) {
  for (const std::string& name : inputs.names()) {
    const MatrixView values = inputs.get(name);
    if (has_row_per_sample(name))
      inputs.set(name, values.row_range(0, std::min<Index>(values.rows, 1)));
  }
  return inputs;
}

bool changes_rows(const Pipeline& pipeline, Index i, const Inputs& training) {
  return acts_on_training_only(*pipeline.steps()[i]) ||
         drops_weightless_rows(pipeline, i, training);
}

void fit_transformer(const Context& context, const Pipeline& pipeline, Index i,
                     OwnedInputs& training, const std::function<void(const Inputs&)>& fit) {
  const Step& step = *pipeline.steps()[i];
  check_order(context, std::span(pipeline.steps()).first(i), step);
  Matrix indicators;
  const Inputs inputs = with_usable_response(step, training.view(), indicators);
  const Vector given(inputs.wavelengths().begin(), inputs.wavelengths().end());
  fit(inputs);
  const Vector axis = given.empty() ? Vector() : step.output_axis(given);
  training.remove("wavelengths");
  if (!axis.empty()) training.replace("wavelengths", Matrix(MatrixView::column(axis)));
}

OwnedInputs fit_steps_from(const Context& context, const Pipeline& pipeline, Index first,
                           OwnedInputs training, Origins& origins) {
  require(std::ssize(origins) == training.view().X().rows, "there are ", origins.size(),
          " origins for ", training.view().X().rows, " rows");
  Renumbered renumbered(context, origins);
  std::uint64_t draw = 0;
  for (Index i = first; i < pipeline.size(); ++i) {
    Step& step = *pipeline.steps()[i];
    if (drops_weightless_rows(pipeline, i, training.view())) {
      const Span weights = training.view().sample_weight();
      training = rows_where(training.view(), origins, [&](Index row) { return weights[row] != 0; });
    }
    renumbered.run([&](const Context& own) {
      if (!acts_on_training_only(step)) {
        return fit_transformer(own, pipeline, i, training, [&](const Inputs& inputs) {
          training.replace("X", step.fit_and_apply("transform", own, inputs).take_matrix());
        });
      }
      Matrix indicators;
      Inputs inputs = with_usable_response(step, training.view(), indicators);
      if (step.info().kind == Kind::kFilter) {
        training = filtered(own, step, inputs, origins);
      } else {
        inputs.draw = draw++;
        training = augmented(own, step, inputs, origins);
      }
    });
  }
  return training;
}

OwnedInputs Pipeline::fit_transform(const Context& context, OwnedInputs training) {
  Origins origins = originals(index_range(0, training.view().X().rows));
  return fit_transform(context, std::move(training), origins);
}

OwnedInputs Pipeline::fit_transform(const Context& context, OwnedInputs training,
                                    Origins& origins) {
  return fit_steps_from(context, *this, 0, std::move(training), origins);
}

}  // namespace overtone
