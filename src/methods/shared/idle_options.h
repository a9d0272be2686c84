#pragma once

#include <initializer_list>

#include "overtone/method.h"

namespace overtone {

/// Warns of each of these parameters that is not at its default, since it has no effect `when`. It
/// does not refuse, so that a search can run over a grid of all the parameters. Their defaults are
/// none, text, a number or a list of numbers.
void warn_if_set(const Context& context, const Step& step,
                 std::initializer_list<const char*> parameters, std::string_view when);

}  // namespace overtone
