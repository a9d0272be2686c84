#pragma once

#include <functional>
#include <memory>

#include "overtone/band_operator.h"
#include "overtone/context.h"
#include "overtone/inputs.h"

namespace overtone {

class Step;

enum class Kind {
  kTransformer,
  kAugmenter,
  kSplitter,
  kFilter,
  kRegressor,
  kClassifier,
  kSelector,
  kDiagnostic,
  kTransfer
};
std::string_view kind_name(Kind kind);

/// A parameter or a piece of fitted state.
struct Field {
  std::string name;
  std::string help;
  /// flag, integer, number, text, flags, integers, numbers, texts, matrix, interval, whole
  /// interval, method, or several joined by "|".
  std::string type;
  std::function<Value(const Step&)> get;
  std::function<void(Step&, const Value&)> set;
};

struct ParameterInfo : Field {
  Value initial;
  bool nullable = false;
  std::optional<double> minimum;
  std::optional<double> maximum;
  /// Whether the minimum itself is excluded.
  bool exclusive = false;
  Names choices;
  bool maximum_allowed = false;
  /// Otherwise a number or an interval is held to the limit on data, so that products are finite.
  bool any_size = false;

  ParameterInfo& at_least(double low);
  ParameterInfo& above(double low);
  ParameterInfo& strictly_between(double low, double high);
  /// Both bounds are allowed.
  ParameterInfo& between(double low, double high);
  /// The upper bound is allowed, and the lower is not.
  ParameterInfo& above_and_at_most(double low, double high);
  /// The lower bound is allowed, and the upper is not.
  ParameterInfo& from_and_below(double low, double high);
  ParameterInfo& one_of(Names names);
  /// For a Value member, which can hold several types.
  ParameterInfo& of_type(std::string types);
  /// The allowed values in words; empty if any of the type will do.
  std::string range() const;
  void check(const Value& value) const;
};

struct StateInfo : Field {
  /// A name for each dimension. Equal names have equal sizes; "features" is the width of X.
  Names shape;
};

struct InputInfo {
  std::string name;
  std::string help;
  bool required = false;
};

/// Something a fitted step can do, such as transform or predict.
struct OperationInfo {
  std::string name;
  std::string help;
  /// Names of the result's dimensions; empty if it is not an array.
  Names shape;
  std::function<Value(const Step&, const Context&, const Inputs&)> run;
  /// The inputs that it needs besides X.
  Names inputs;
  /// True if it finds missing values in X by itself, which saves a pass over the data.
  bool scans_spectra = false;
};

/// All that is known about a method. Every interface and the reference page are made from it.
struct MethodInfo {
  std::string name;
  std::string class_name;
  std::string family;
  Kind kind = Kind::kTransformer;
  std::string summary;
  std::string citation;
  Index state_version = 1;
  Index minimum_samples = 1;
  /// False if fitting learns only the number of channels, so that no fold needs a refit.
  bool learns = true;
  bool several_responses = false;
  /// True for a classifier that takes no more than two.
  bool two_classes_only = false;
  /// True if the work lies in the operations, which a caller then runs on the parameter `device`.
  bool applies_on_device = false;
  /// True if fitting finds missing values in X by itself, which saves a pass over the data.
  bool scans_spectra = false;
  /// True if it repairs a sharp fault, which a smoother or derivative before it would have spread.
  bool precedes_smoothing = false;
  /// The inputs in which NaN and infinity have a meaning for this method.
  Names may_be_missing;
  std::vector<ParameterInfo> parameters;
  std::vector<StateInfo> state;
  std::vector<InputInfo> inputs;
  std::vector<OperationInfo> operations;
  /// Parameters of a typical use on 100 channels.
  Record example;
  /// Parameters that suit a matrix of two or three columns, where the defaults do not.
  Record narrow_example;
  std::function<std::unique_ptr<Step>()> make;
  /// Set if fitting can go on from an earlier fit; see Step::fit_after.
  std::function<void(Step&, const Step& earlier, const Context&, const Inputs&)> learn_more;
  /// Rewrites the parameters and state of `version` as those of the next version.
  std::function<void(Index version, Record& parameters, Record& state)> migrate;
  /// The operations, and "fit", that can work on spectra which never come to the host.
  Names takes_pending;

  const ParameterInfo* find_parameter(std::string_view wanted) const;
  const OperationInfo* find_operation(std::string_view wanted) const;
};

/// One instance of a method: its parameters and, once fitted, what it learned.
class Step {
 public:
  virtual ~Step() = default;

  const MethodInfo& info() const { return *info_; }
  /// Checks the value against the declaration. The step must then be fitted again.
  void set(std::string_view parameter, const Value& value);
  Record parameters() const;

  void fit(const Context& context, const Inputs& inputs);
  /// Fits this step, with its own parameters, to what `earlier` has learned and then to these
  /// samples. `earlier` is another instance of the method, and stays as it is whatever happens.
  void fit_after(const Step& earlier, const Context& context, const Inputs& inputs);
  bool fitted() const { return n_features_ > 0; }
  Index n_features() const { return n_features_; }
  Record state() const;
  Value apply(std::string_view operation, const Context& context, const Inputs& inputs) const;
  /// Both on the same samples, which are checked only once.
  Value fit_and_apply(std::string_view operation, const Context& context, const Inputs& inputs);

  /// The axis of what `transform` returns; empty if its columns are not channels. A result that is
  /// declared to have the input's features keeps the axis.
  virtual Vector output_axis(Span axis) const;
  /// The map that `transform` applies, if it is linear and banded.
  virtual std::optional<BandOperator> linear_operator() const { return std::nullopt; }
  /// If `transform` is x M + c: M times the coefficients, of which there is one for each output.
  /// They then weigh the step's input as they did its output. A banded step need not define it.
  virtual std::optional<Vector> fold_back(Span coefficients) const;

  /// The method's name, state version, parameters, state and metadata, as a model file has them.
  Value store() const;

  /// Stored with the step but not used by it: column names, class labels.
  Record metadata;

 protected:
  virtual void learn(const Context& context, const Inputs& inputs) = 0;
  /// Checks loaded state for faults that its declared shapes cannot show, and rebuilds whatever the
  /// step derives from it.
  virtual void finish_loading() {}
  /// Passes a warning on under the method's name.
  void warn(const Context& context, const std::string& message) const;

 private:
  friend class DeclarationBase;
  friend std::unique_ptr<Step> create(std::string_view name, const Record& parameters);
  friend std::unique_ptr<Step> restore_step(const Value& stored);

  Context own_context(const Context& context) const;
  /// `earlier` may be null.
  void fit_from(const Step* earlier, const Context& context, const Inputs& inputs);
  Value run(std::string_view operation, const Context& context, const Inputs& inputs,
            bool checked) const;
  void restore_state(const Record& state, Index n_features);

  const MethodInfo* info_ = nullptr;
  Index n_features_ = 0;
  std::string device_ = "auto";
  std::optional<Index> random_state_;
  std::optional<Vector> wavelengths_;
};

/// The registered names, sorted.
Names methods();
const MethodInfo& method_info(std::string_view name);
std::unique_ptr<Step> create(std::string_view name, const Record& parameters = {});
/// The inverse of Step::store. It never refits.
std::unique_ptr<Step> restore_step(const Value& stored);

}  // namespace overtone
