#pragma once

/* Plain C entry points, by which threadpoolctl and other hosts control the thread pool. */

#ifdef __cplusplus
extern "C" {
#endif

const char* overtone_version(void);
int overtone_get_num_threads(void);
/* Zero restores the automatic choice. */
void overtone_set_num_threads(int threads);

#ifdef __cplusplus
}
#endif
