// The rules for Vulkan's profiles, which the C launcher shares.
#pragma once

#include "runtime/devices/vulkan/Instance.h"

#include <cstdlib>
#include <cstring>

#include "runtime/rules/profiles.h"
