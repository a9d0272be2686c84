#include <algorithm>

#include "core/checks.h"
#include "core/mirrors.h"
#include "core/pipeline_fit.h"
#include "core/shapes.h"
#include "core/step_chain.h"
#include "overtone/error.h"
#include "overtone/method.h"

namespace overtone {
namespace {

/// Runs `action`, putting `prefix` before the message of any refusal.
template <class Action>
auto under_name(const std::string& prefix, Action action) {
  try {
    return action();
  } catch (const EarlierRefusal&) {
    throw;
  } catch (const InvalidInput& error) {
    refuse(prefix, error.what());
  }
}

/// The inputs that the method declares. A pipeline offers every step all that it has.
Inputs declared_inputs(const MethodInfo& info, const Inputs& given) {
  Inputs kept(given.X());
  kept.classes = given.classes;
  kept.draw = given.draw;
  kept.pending = given.pending;
  for (const InputInfo& input : info.inputs) {
    if (given.has(input.name)) kept.set(input.name, given.get(input.name));
  }
  return kept;
}

void check_for_fitting(const MethodInfo& info, const Context& context, const Inputs& inputs) {
  for (const InputInfo& input : info.inputs) {
    require(!input.required || inputs.has(input.name), "requires ", input.name,
            " to be passed, but the target ", input.name, " is None");
  }
  check_inputs(context, inputs, !info.scans_spectra, info.may_be_missing);
  require(inputs.X().rows >= info.minimum_samples, "needs at least ", info.minimum_samples,
          " samples; got ", inputs.X().rows, " sample(s)");
  require(info.several_responses || inputs.y().cols <= 1, "takes one response; y has ",
          inputs.y().cols, " columns");
}

void check_width(const Step& step, const Inputs& inputs) {
  require(inputs.X().cols == step.n_features(), "X has ", inputs.X().cols, " features, but ",
          step.info().class_name, " is expecting ", step.n_features(), " features as input");
}

}  // namespace

void Step::set(std::string_view parameter, const Value& value) {
  const ParameterInfo* declared = info().find_parameter(parameter);
  if (declared == nullptr) {
    refuse(info().name, " has no parameter '", parameter, "'; it has ",
           joined(parameters().names()));
  }
  under_name(text(info().name, ": ", parameter, " "), [&] {
    declared->check(value);
    declared->set(*this, value);
  });
  n_features_ = 0;
}

Record Step::parameters() const {
  Record out;
  for (const ParameterInfo& field : info().parameters) out.set(field.name, field.get(*this));
  return out;
}

Record Step::state() const {
  require(fitted(), info().name, " is not fitted");
  Record out;
  for (const StateInfo& field : info().state) out.set(field.name, field.get(*this));
  return out;
}

Context Step::own_context(const Context& context) const {
  Context own = context;
  if (random_state_) own.seed = static_cast<std::uint64_t>(*random_state_);
  return own;
}

void Step::fit(const Context& context, const Inputs& inputs) { fit_from(nullptr, context, inputs); }

void Step::fit_after(const Step& earlier, const Context& context, const Inputs& inputs) {
  under_name(info().name + ": ", [&] {
    require(info().learn_more != nullptr, "cannot go on from an earlier fit");
    require(&earlier != this && earlier.info_ == info_ && earlier.fitted(),
            "can go on only from another, fitted ", info().name);
    check_width(earlier, inputs);
  });
  fit_from(&earlier, context, inputs);
}

void Step::fit_from(const Step* earlier, const Context& context, const Inputs& inputs) {
  n_features_ = 0;
  Context own = own_context(context);
  if (device_ != "auto") own.device = parse_device(device_);
  Inputs kept = declared_inputs(info(), inputs);
  if (wavelengths_) kept.set("wavelengths", MatrixView::column(*wavelengths_));
  under_name(info().name + ": ", [&] {
    check_for_fitting(info(), own, kept);
    const Unchanging spectra(own, kept.pending == nullptr ? kept.X() : MatrixView());
    if (earlier != nullptr) {
      info().learn_more(*this, *earlier, own, kept);
    } else {
      learn(own, kept);
    }
  });
  n_features_ = kept.X().cols;
}

Value Step::apply(std::string_view operation, const Context& context, const Inputs& inputs) const {
  return run(operation, context, inputs, false);
}

Value Step::fit_and_apply(std::string_view operation, const Context& context,
                          const Inputs& inputs) {
  const OperationInfo* declared = info().find_operation(operation);
  const bool one_row_serves = !info().learns && info().minimum_samples == 1 &&
                              declared != nullptr && declared->scans_spectra;
  fit(context, one_row_serves ? first_row(inputs) : inputs);
  return run(operation, context, inputs, !one_row_serves);
}

Value Step::run(std::string_view operation, const Context& context, const Inputs& inputs,
                bool checked) const {
  return under_name(info().name + ": ", [&] {
    const OperationInfo* declared = info().find_operation(operation);
    require(declared != nullptr, "has no operation '", operation, "'");
    require(fitted(), "must be fitted before ", operation);
    check_width(*this, inputs);
    const Inputs kept = declared_inputs(info(), inputs);
    for (const std::string& name : declared->inputs) {
      require(kept.has(name), operation, " requires ", name, " to be passed");
    }
    if (!checked) check_inputs(context, kept, !declared->scans_spectra, info().may_be_missing);
    Context own = own_context(context);
    // A splitter does its work here, not in fitting. A stored model must apply on any machine.
    if (info().kind == Kind::kSplitter && device_ != "auto") own.device = parse_device(device_);
    return declared->run(*this, own, kept);
  });
}

Vector Step::output_axis(Span axis) const {
  const OperationInfo* transform = info().find_operation("transform");
  const bool kept = transform != nullptr && transform->shape.back() == "features";
  return kept ? Vector(axis.begin(), axis.end()) : Vector();
}

std::optional<Vector> Step::fold_back(Span coefficients) const {
  const std::optional<BandOperator> map = linear_operator();
  return map ? std::optional(map->apply_transposed(coefficients)) : std::nullopt;
}

void Step::warn(const Context& context, const std::string& message) const {
  context.warn(info().name + ": " + message);
}

Value Step::store() const {
  Record stored{{"method", info().name},
                {"state_version", info().state_version},
                {"n_features", n_features_},
                {"parameters", parameters()},
                {"metadata", metadata}};
  stored.set("state", fitted() ? Value(state()) : Value());
  return stored;
}

void Step::restore_state(const Record& state, Index n_features) {
  ShapeChecker shapes;
  shapes.check("n_features", {"features"}, {n_features});
  for (const StateInfo& field : info().state) {
    const Value& value = state.at(field.name);
    if (!value.is_none()) shapes.check(field.name, field.shape, value.shape());
    under_name(field.name + " ", [&] { field.set(*this, value); });
  }
  n_features_ = n_features;
  finish_loading();
}

std::unique_ptr<Step> restore_step(const Value& stored) {
  const Record& record = stored.record();
  const MethodInfo& info = method_info(record.at("method").as<std::string>());
  const auto version = record.at("state_version").as<Index>();
  require(version >= 1 && version <= info.state_version, info.name,
          " was stored with state version ", version, ", but this overtone reads up to ",
          info.state_version, "; upgrade overtone");

  const bool fitted = !record.at("state").is_none();
  Record parameters = record.at("parameters").record();
  Record state = fitted ? record.at("state").record() : Record();
  for (Index v = version; v < info.state_version; ++v) info.migrate(v, parameters, state);

  std::unique_ptr<Step> step = create(info.name, parameters);
  step->metadata = record.at("metadata").record();
  if (fitted) {
    under_name(info.name + ": ",
               [&] { step->restore_state(state, record.at("n_features").as<Index>()); });
  }
  return step;
}

}  // namespace overtone
