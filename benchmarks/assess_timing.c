/* Prints the median time of overtone_assess, and the upper limit that it gave.
 *
 *   assess_timing MODEL < SPECTRUM    (as raw float64)
 */

#include <overtone/c_api.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { kMostChannels = 10000, kCalls = 20001 };

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int ascending(const void* first, const void* second) {
  const double difference = *(const double*)first - *(const double*)second;
  return (difference > 0) - (difference < 0);
}

int main(int argc, char** argv) {
  static double spectrum[kMostChannels];
  static double times[kCalls];
  const int64_t channels = (int64_t)fread(spectrum, sizeof(double), kMostChannels, stdin);
  overtone_model* model = NULL;
  overtone_status status = overtone_load(argc > 1 ? argv[1] : NULL, NULL, &model);
  double value = 0, lower = 0, upper = 0;
  int in_domain = 0;
  for (int call = 0; call < kCalls && status == OVERTONE_OK; ++call) {
    const double start = now();
    status =
        overtone_assess(model, spectrum, 1, channels, 0.95, &value, &lower, &upper, &in_domain);
    times[call] = now() - start;
  }
  overtone_model_free(model);
  if (status != OVERTONE_OK) {
    fprintf(stderr, "%s\n", overtone_last_error());
    return 1;
  }
  qsort(times, kCalls, sizeof(double), ascending);
  printf("%.17g %.17g\n", times[kCalls / 2], upper);
  return 0;
}
