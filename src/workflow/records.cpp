#include "workflow/records.h"

#include <algorithm>

#include "overtone/error.h"

namespace overtone {

CalibrationOptions calibration_options(const Record& named) {
  CalibrationOptions options;
  Names known;
  const auto take = [&](const char* name, auto& member) {
    known.emplace_back(name);
    try {
      if (const Value* value = named.find(name)) value->read(member);
    } catch (const InvalidInput& error) {
      refuse(name, " ", error.what());
    }
  };
  take("strategy", options.strategy);
  take("folds", options.folds);
  take("max_components", options.max_components);
  take("repeats", options.repeats);
  take("axis_unit", options.axis_unit);
  take("signal", options.signal);
  take("preprocess", options.preprocess);
  take("linear_only", options.linear_only);
  take("selector", options.selector);
  for (const std::string& name : named.names()) {
    require(std::ranges::count(known, name) > 0, "a calibration has no option '", name,
            "'; it has ", joined(known));
  }
  return options;
}

Record record_of(const Assessment& a) {
  return {{"value", a.value},         {"lower", a.lower},    {"upper", a.upper},
          {"in_domain", a.in_domain}, {"t2", a.t2},          {"q", a.q},
          {"t2_limit", a.t2_limit},   {"q_limit", a.q_limit}};
}

Record record_of(const ClassAssessment& a) {
  return {{"label", a.label},
          {"probabilities", a.probabilities},
          {"remoteness", a.remoteness},
          {"none_of_these", a.none_of_these}};
}

}  // namespace overtone
