#pragma once

// Fixed linear operators on spectra, each written as a line of steps.

#include <optional>

#include "backend/view_bank.h"
#include "overtone/pipeline.h"

namespace overtone {

inline constexpr const char* kOperatorsHelp =
    "Lines of steps that are linear, learn nothing and keep the channels. None means the usual "
    "bank.";

/// Those that are given, or the usual bank.
Names operator_lines(const std::optional<Names>& given);
/// Refuses a line that is no such operator.
Pipeline fitted_operator(const std::string& line, Index channels);
/// The one band that the steps come to, if they are none or a single banded step.
std::optional<BandOperator> single_band(const Pipeline& steps, Index channels);
ViewBank bank_of(const Names& lines, Index channels);

}  // namespace overtone
