#include "capi/model.h"

#include "core/axis.h"
#include "overtone/error.h"
#include "overtone/pipeline.h"
#include "overtone/transfer.h"
#include "workflow/measurement.h"
#include "workflow/records.h"
#include "workflow/stored_version.h"

void overtone_model::fit(const overtone::capi::Request& /*request*/) {
  overtone::refuse("a ", kind(), " is finished, and cannot be fitted again");
}

overtone::Assessment overtone_model::assess(const overtone::Context& /*context*/,
                                            overtone::MatrixView /*spectra*/,
                                            double /*level*/) const {
  overtone::refuse("a ", kind(), " has no intervals; use overtone_apply");
}

namespace overtone::capi {
namespace {

Names operations_of(const Step& step) {
  Names names;
  for (const OperationInfo& operation : step.info().operations) names.push_back(operation.name);
  return names;
}

class MethodModel final : public overtone_model {
 public:
  explicit MethodModel(std::unique_ptr<Step> step) : step_(std::move(step)) {}

  std::string kind() const override { return "step"; }
  Value store() const override { return step_->store(); }
  Names operations() const override { return operations_of(*step_); }
  Value apply(const std::string& operation, const Request& request) const override {
    return step_->apply(operation, request.context, request.inputs);
  }
  void fit(const Request& request) override {
    step_->metadata = {};
    step_->fit(request.context, request.inputs);
    if (!request.inputs.classes.empty()) step_->metadata.set("classes", request.inputs.classes);
  }

 private:
  std::unique_ptr<Step> step_;
};

class PipelineModel final : public overtone_model {
 public:
  explicit PipelineModel(const Record& stored) : stored_(stored) {
    stored_version(stored, "pipeline", 1);
    for (const Value& step : stored.at("steps").list()) steps_.add(restore_step(step));
    if (!stored.at("model").is_none()) model_ = restore_step(stored.at("model"));
    measurement_.wavelengths =
        stored.at("wavelengths").as<std::optional<Vector>>().value_or(Vector());
    stored.at("axis_unit").read(measurement_.axis_unit);
  }

  std::string kind() const override { return "pipeline"; }
  Value store() const override { return stored_; }
  Names operations() const override { return model_ ? operations_of(*model_) : Names{"transform"}; }
  Value apply(const std::string& operation, const Request& request) const override {
    const MatrixView given = request.inputs.X();
    const std::optional<Matrix> resampled =
        conform_to(request.context, measurement_, given, request.measurement, request.resample);
    Matrix prepared = steps_.transform(request.context, resampled ? resampled->view() : given);
    if (!model_) return prepared;
    Inputs inputs(prepared);
    if (request.inputs.has("y")) inputs.set("y", request.inputs.y());
    return model_->apply(operation, request.context, inputs);
  }

 private:
  Record stored_;
  Pipeline steps_;
  std::unique_ptr<Step> model_;
  Measurement measurement_;
};

template <class Finished>
class FinishedModel final : public overtone_model {
 public:
  static constexpr bool kClasses = std::is_same_v<Finished, Classification>;
  explicit FinishedModel(Finished model) : model_(std::move(model)) {}

  std::string kind() const override {
    if (kClasses) return "classification";
    return std::is_same_v<Finished, Calibration> ? "calibration" : "transferred calibration";
  }
  Value store() const override { return model_.store(); }
  Names operations() const override { return {"predict", "assess"}; }
  Value apply(const std::string& operation, const Request& request) const override {
    const std::optional<Matrix> resampled =
        model_.conform(request.context, request.inputs.X(), request.measurement, request.resample);
    const MatrixView x = resampled ? resampled->view() : request.inputs.X();
    if (operation == "assess") return record_of(model_.assess(request.context, x, request.level));
    if constexpr (kClasses) {
      return model_.assess(request.context, x).label;
    } else {
      return model_.predict(request.context, x);
    }
  }
  Assessment assess(const Context& context, MatrixView spectra, double level) const override {
    if constexpr (kClasses) {
      return overtone_model::assess(context, spectra, level);
    } else {
      return model_.assess(context, spectra, level);
    }
  }

 private:
  Finished model_;
};

template <class Finished>
ModelPointer finished(Finished model) {
  return std::make_unique<FinishedModel<Finished>>(std::move(model));
}

ModelPointer one_of_several(const Record& content, const char* target) {
  stored_version(content, "set of calibrations", 1);
  Names targets;
  for (const Value& model : content.at("models").list()) {
    targets.push_back(model.record().at("target").as<std::string>());
    if (target != nullptr && targets.back() == target) return stored_model(model.record(), nullptr);
  }
  refuse("it has a model for each of ", joined(targets), "; name one as the target");
}

}  // namespace

ModelPointer model_of_method(const std::string& name, const Record& parameters) {
  return std::make_unique<MethodModel>(create(name, parameters));
}

ModelPointer model_by_search(const Request& request, const Record& options) {
  CalibrationOptions settled = calibration_options(options);
  if (settled.axis_unit.empty()) settled.axis_unit = request.measurement.axis_unit;
  if (settled.signal.empty()) settled.signal = request.measurement.signal;
  require(request.inputs.has("y"), "the inputs need y");
  if (request.inputs.classes.empty())
    return finished(calibrate(request.context, request.inputs, settled));
  Classification model = classify(request.context, request.inputs, settled);
  model.metadata.set("labels", request.inputs.classes);
  return finished(std::move(model));
}

ModelPointer stored_model(const Record& root, const char* target) {
  const auto kind = root.at("kind").as<std::string>();
  const Value& content = root.at("content");
  if (kind == "calibrations") return one_of_several(content.record(), target);
  if (target != nullptr) {
    const Value* own = content.record().at("metadata").record().find("target");
    require(own != nullptr && !own->is_none() && own->as<std::string>() == target,
            "it has no model for '", target, "'");
  }
  if (kind == "calibration") return finished(Calibration::restore(content));
  if (kind == "classification") return finished(Classification::restore(content));
  if (kind == "transferred calibration") return finished(TransferredCalibration::restore(content));
  if (kind == "pipeline") return std::make_unique<PipelineModel>(content.record());
  require(kind == "step", "it holds a model of the unknown kind '", kind, "'; upgrade overtone");
  return std::make_unique<MethodModel>(restore_step(content));
}

}  // namespace overtone::capi
