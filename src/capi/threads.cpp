#include <algorithm>

#include "overtone/c_api.h"
#include "overtone/context.h"
#include "overtone/version.h"

const char* overtone_version() { return overtone::version(); }
int overtone_get_num_threads() { return overtone::default_threads(); }
void overtone_set_num_threads(int threads) {
  overtone::set_default_threads(std::clamp(threads, 0, overtone::kMaxThreads));
}
