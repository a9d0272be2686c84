/* Stands before wgpu-native, and makes it fail as the environment asks.
 * SPOIL="old=new" rewrites shaders, with texts of one length. LOSE_AT=N destroys the device before
 * its Nth list of commands. AS_HARDWARE makes every adapter a discrete one. */

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static void* real(const char* name) { return dlsym(dlopen(getenv("REAL_WGPU"), RTLD_NOW), name); }

struct source {
  void* chain;
  size_t type;
  char* code;
  size_t length;
};

/* NOLINTBEGIN(readability-identifier-naming) */
void* wgpuDeviceCreateShaderModule(void* device, struct source** descriptor) {
  const char* spoil = getenv("SPOIL");
  const size_t length = spoil ? strlen(spoil) / 2 : 0;
  for (char* at = (*descriptor)->code; spoil && *at; ++at) {
    if (strncmp(at, spoil, length) == 0) memcpy(at, spoil + length + 1, length);
  }
  return ((void* (*)(void*, void*))real(__func__))(device, descriptor);
}

void* wgpuDeviceCreateCommandEncoder(void* device, void* descriptor) {
  static int count = 0;
  if (getenv("LOSE_AT") && ++count == atoi(getenv("LOSE_AT")))
    ((void (*)(void*))real("wgpuDeviceDestroy"))(device);
  return ((void* (*)(void*, void*))real(__func__))(device, descriptor);
}

int wgpuAdapterGetInfo(void* adapter, int* info) {
  const int status = ((int (*)(void*, void*))real(__func__))(adapter, info);
  if (getenv("AS_HARDWARE")) info[19] = 1;
  return status;
}
/* NOLINTEND(readability-identifier-naming) */
