#include "overtone/version.h"

const char* overtone::version() { return OVERTONE_VERSION; }
